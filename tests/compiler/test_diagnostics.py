"""Each fault gets its code, its place and its cause. `»` marks where the error must point."""

import gzip
import random

import pytest
from support import raised

import uncertc

NETWORK = "uncertc: 1\nkind: network\n"
A = NETWORK + "variables:\n  A: {p: 0.5}\n"
AB = A + "  B:\n    given: [A]\n"
XYZ = NETWORK + "variables:\n  X:\n    states: [x, y, z]\n"
JOINT = "uncertc: 1\nkind: joint\nvariables: {A: {}, B: {}}\n"


def p(text, parameters="{a: 0.5}"):
    return f"{NETWORK}parameters: {parameters}\nvariables:\n  A:\n    p: {text}\n"


FAULTS = [
    ("»", "missing-key", "empty"),
    ("»- 1\n", "wrong-type", "mapping"),
    ("uncertc: »2\nkind: future\nnew: 1\n", "version", "later"),
    ("»kind: network\nvariables: {A: {p: 1}}\n", "missing-key", "'uncertc'"),
    ("»uncertc: 1\n", "missing-key", "'kind'"),
    ("uncertc: 1\nkind: »netwrok\n", "unknown-kind", "Did you mean 'network'?"),
    (A + "»querys: []\n", "unknown-key", "Did you mean 'queries'?"),
    (AB + "    »tabel: {}\n", "unknown-key", "Did you mean 'table'?"),
    (A + "»---\nuncertc: 1\n", "yaml-feature", "second document"),
    (p("»!!python/object/apply:os.getcwd []"), "yaml-feature", "Tags"),
    (p("»!!float 0.5"), "yaml-feature", "Tags"),
    (A + "  »A: {p: 0.5}\n", "duplicate-key", "line 4"),
    (A + "  »B:\n", "empty-value", "'B' has no value"),
    (A + "evidence: {»A: }\n", "empty-value", "null"),
    (A + "»\tB: {p: 1}\n", "syntax", "tabs"),
    ("uncertc:»\xa01\nkind: network\n", "syntax", "no-break space"),
    ("»```yaml\n" + A + "```\n", "syntax", "code fence"),
    (A + "  B: »\x07\n", "syntax", "control"),
    (A + "  B: »*nothing\n", "unknown-name", "anchor"),
    (AB + "    table:\n      »*: 0.5\n", "syntax", "any"),
    (AB + "    table: {»true, false: 0.5}\n", "split-at-comma", "quotes"),
    (A + "queries: [»P(A, A)]\n", "split-at-comma", "quotes"),
    (A + "queries:\n  - {ask: P(A, »A), expect: 1}\n", "split-at-comma", 'ask: "P(A, B)"'),
    (A + "  B: {p: 0,»7}\n", "split-at-comma", "0.7"),
    (p("»[0,7, 0,3]"), "row-length", "write 0.7"),
    (p("0»,7"), "bad-number", "decimal point"),
    (p("»1.5"), "out-of-range", "1.5"),
    (p("[»-0.5, 1.5]"), "out-of-range", "-0.5"),
    (p("»3 * a"), "out-of-range", "1.5 when a = 0.5"),
    (p("0.5 * »aa"), "unknown-name", "Did you mean 'a'?"),
    (p("»A"), "unknown-name", "parameter"),
    (p("[»nan, 1]"), "unknown-name", "not a number"),
    (p("[0»_1, 0]"), "bad-number", "not a valid number"),
    (p("»1 / 0"), "bad-number", "divides by zero"),
    (p("»1 / (2 * a - 1)"), "bad-number", "divides by zero"),
    (p("»(0 - 1) ^ 0.5"), "bad-number", "negative"),
    (p("»1e-999999999"), "bad-number", "limit"),
    (p("»" + "-" * 500 + "1"), "too-large", "nested"),
    (p("»[a, 0.5]"), "row-sum", "only for some values of a"),
    (p("»[a + (-(a - 0.5)^2)^0.5, 0.5]"), "row-sum", "cannot be shown"),
    (p("»[a, 0.4]"), "row-sum", "0.9"),
    (p("[rest, »rest]"), "row-sum", "Only one"),
    (p("[1.2, »rest]"), "row-sum", "nothing for"),
    (p("»[1/3, 0.666]"), "row-sum", "rounding"),
    (p("»[0.3, 0.6]"), "row-sum", "0.9"),
    (p("[»[0.5], 0.5]"), "wrong-type", "single number"),
    (p("{true: 0.5, »yes: 0.5}"), "duplicate-key", "twice"),
    (p("a", "{»a: b, b: a}"), "cycle", "a -> b -> a"),
    (
        p("a", "{a: {value: 2, range: »[0, 1]}}").replace("p: a", "p: 1"),
        "out-of-range",
        "its own range",
    ),
    (XYZ + "    p: »0.5\n", "not-boolean", "each state"),
    (XYZ + "    p: {x: 0.5, »zz: 0.5}\n", "unknown-name", "Did you mean 'z'?"),
    (XYZ + "    »is: true\n", "not-boolean", "Boolean"),
    (XYZ + "    p: [1, 0, 0]\n  B: {is: not »X}\n", "not-boolean", "X = x"),
    (A + "  B: {states: [x, »x], p: [1, 0]}\n", "duplicate-name", "twice"),
    (A + "  B: {given: »A, table: [1, 0]}\n", "wrong-type", "Write [A]"),
    (A + "  »B: {states: [x]}\n", "bad-distribution", "no distribution"),
    (A + "  »B: {p: 1, is: A}\n", "bad-distribution", "both p and is"),
    (AB + "    »p: 0.5\n", "bad-distribution", "needs a table"),
    (AB + "    »table: [0.5]\n", "row-length", "needs 2"),
    (AB + "    table:\n      any: 0.5\n      »true: 0.1\n", "overlapping-rows", "'any' and 'true'"),
    (AB + "    table:\n      »true, true: 0.5\n", "bad-key", "one state for each of A"),
    (A + "  Cárie: {is: A and »Carie}\n", "unknown-name", "Did you mean 'Cárie'?"),
    (A + "  »B: {is: C}\n  C: {is: B}\n", "cycle", "B -> C -> B"),
    (A + "  b: {p: 1}\n  B: {p: 1}\n  ab: {p: 1}\n  AB: {is: »Ab}\n", "unknown-name", "could mean"),
    (A + "evidence: {A: »maybe}\n", "unknown-name", "true, false"),
    (A + "evidence: {A: true, »a: false}\n", "duplicate-key", "already"),
    (A + "evidence: {A: {likelihood: {true: »-1, false: 1}}}\n", "out-of-range", "at least 0"),
    (A + 'queries: ["P(A | »Nope)"]\n', "unknown-name", "Nope"),
    (A + "queries:\n  - P(A »& A)\n", "syntax", "and"),
    (A + "queries:\n  - P(A»\n", "syntax", "ends too early"),
    (A + "queries:\n  - »seperated(A, A)\n", "unknown-name", "Did you mean 'separated'?"),
    (A + "queries:\n  - P(A, »A)\n", "bad-query", "twice"),
    (A + "queries:\n  - MAP(»A = true)\n", "bad-query", "names of variables"),
    (A + "queries:\n  - P(»do(A))\n", "bad-query", "do(...)"),
    (A + "  B: {»p:0.3}\n", "syntax", "p: 0.3"),
    (A + "evidence: {»A = true}\n", "syntax", "A: true"),
    (A + "  B: {states: [<5, »>5], p: [1, 0]}\n", "syntax", "starts with > in quotes"),
    (A + "  B: {»parents: [A], table: [1, 0]}\n", "unknown-key", "Did you mean 'given'?"),
    (A + "  B: {»values: [x, y, z], p: [1, 0, 0]}\n", "unknown-key", "Did you mean 'states'?"),
    (A + "queries:\n  - P(A »orA)\n", "syntax", "backticks"),
    (A + "queries:\n  - P(A | »¬A)\n", "syntax", "not, and, or"),
    (A + "queries:\n  - P(»-A)\n", "syntax", "not, and, or"),
    (p("1 - »a-b", "{a: 0.5, b: 0.2, a-b: 0.9}"), "bad-number", "`a-b`"),
    (JOINT + "parameters: {a: 1, b: 1, a-b: 1}\nfacts: [P(A) = »a-b]\n", "bad-number", "`a-b`"),
    (A + "evidence: {»" + "x" * 100_000 + "}\n", "split-at-comma", "quotes"),
    ("»" + JOINT, "bad-distribution", "either"),
    (JOINT + "»table: [0.1, 0.2, 0.3, 0.3]\n", "row-sum", "0.9"),
    (JOINT + "»table:\n  true, any: 0.5\n", "missing-row", "'false, true'"),
    (JOINT + "table:\n  true, any: 0.25\n  else: »rest\n", "row-sum", "one cell"),
    (JOINT + "facts: [»MAP(A) = 1]\n", "bad-fact", "P(A | B)"),
    (JOINT + "facts: []\nqueries:\n  - »separated(A, B)\n", "bad-query", "independent"),
    (JOINT + "facts: []\nqueries:\n  - P(A | »do(B))\n", "bad-query", "network"),
]


@pytest.mark.parametrize(("text", "code", "words"), FAULTS, ids=range(len(FAULTS)))
def test_fault(load, text, code, words):
    before = text[: text.index("»")].split("\n")
    (found,) = raised(code, load, text.replace("»", "")).diagnostics
    assert words in found.message
    assert (found.line, found.column) == (len(before), len(before[-1]) + 1)
    assert found.file.endswith("model.yaml")
    assert found.place.source.startswith(before[-1])


def test_one_run_reports_every_error_and_no_echoes(load):
    text = """\
uncertc: 1
kind: network
titel: Five faults and more
parameters: {a: 1/0}
variables:
  A: {p: a}
  B: {states: x, p: [1]}
  C: {given: [B], table: {x: 0.5}}
  D: {given: [A], table: {true: [0.5, 0.6], false: 2}}
  D: {p: 1}
evidence: {E: true}
queries:
  - P(B = x | Z, Y)
"""
    found = [(d.line, d.code) for d in raised("unknown-key", load, text).diagnostics]
    assert found == [
        (3, "unknown-key"),
        (4, "bad-number"),
        (7, "wrong-type"),
        (9, "row-sum"),
        (9, "out-of-range"),
        (10, "duplicate-key"),
        (11, "unknown-name"),
        (13, "unknown-name"),
        (13, "unknown-name"),
    ]


def test_a_faulty_name_hides_no_faulty_number(load):
    for text in (
        A + "  B: {given: [Aa], table: {true: 0.5, false: 1.2}}\n",
        JOINT + "table:\n  ture, any: 0.5\n  else: -1\n",
    ):
        codes = [found.code for found in raised("unknown-name", load, text).diagnostics]
        assert codes == ["unknown-name", "out-of-range"]
    assert len(raised("unknown-name", load(A).solve, "P(Aa, Bb)").diagnostics) == 2


def test_a_dict_has_paths_for_places():
    document = {"uncertc": 1, "kind": "network", "variables": {"A": {"p": [0.5, "x"]}}}
    assert str(raised("unknown-name", uncertc.load, document)).startswith("variables.A.p[1]: ")


def test_unreadable_files(load, tmp_path):
    raised("unreadable-file", uncertc.load, tmp_path / "absent.yaml")
    raised("unreadable-file", uncertc.load, tmp_path)
    raised("unreadable-file", load, "title: Cárie".encode("latin-1"))
    raised("unreadable-file", load, gzip.compress(A.encode())[:-12], "model.yaml.gz")
    raised("unreadable-file", load, A, "model.yaml.gz")


@pytest.mark.parametrize("name", uncertc.examples())
def test_a_garbled_model_gets_an_answer_or_a_diagnostic(load, name):
    rng, text, refused = random.Random(name), uncertc.examples()[name].read_text(), 0
    scraps = [
        "",
        "",
        *"[]{}:,*&!|#-'\"\n(",
        "null",
        "rest",
        "any",
        "else",
        "[]",
        "{}",
        "0",
        "<<",
        "a: b",
    ]
    for _ in range(120):
        at = rng.randrange(len(text))
        try:
            load(text[:at] + rng.choice(scraps) + text[at + rng.choice([0, 1, 4, 30]) :]).test()
        except uncertc.ModelError as error:
            refused += 1
            assert error.diagnostics and all(d.line for d in error.diagnostics)
    assert refused > 30

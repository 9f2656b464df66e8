"""What the importers of networks refuse, and where they point."""

import random
import re

import pytest
from support import FIXTURES, assert_fault, raised

import uncertc

TEXTS = {path.name: path.read_text() for path in sorted((FIXTURES / "networks").iterdir())}
TRANSPOSED = "0.8 0.9 1.0 0.0 0.5 0.75 0.2 0.1 0.0 1.0 0.5 0.25"
IN_ROWS = "0.8 0.2 0.9 0.1 1 0 0 1 0.5 0.5 0.75 0.25"
SCOPES = "3 0 1 2\n1 1\n1 0"
FAULTS = [  # `»` marks the place of the error
    ("javabayes.bif", "1.0 0.0 0.5", "»0.9 0.0 0.5", "row-sum", "sums to 0.9"),
    ("javabayes.bif", TRANSPOSED, "»" + IN_ROWS, "row-sum", "only if Wet varies fastest"),
    ("javabayes.bif", "0.5 0.3 0.2", "0.5 0.3 »rest", "bad-number", "'rest' is not a number"),
    ("javabayes.bif", "0.5 0.3 0.2", "»0.5 0.5", "row-length", "2 entries, but needs 3"),
    ("javabayes.bif", "0.3 0.2 ;", "0.3 0.2 ; table »0.4 0.4 0.2;", "unsupported", "credal"),
    ("javabayes.bif", '"position = (40, 40)"', '»"credal-set x"', "unsupported", "credal set"),
    ("javabayes.bif", '( "Wet" "Rain"', '(» "Wet" "Rain" |', "unsupported", "joint table"),
    ("agrum.bif", "property checked", "property »function max;", "unsupported", "function max"),
    ("agrum.bif", "0.9 0.1", "0.9 »0.3-0.2", "bad-number", "'0.3-0.2' is not"),
    (
        "agrum.bif",
        "Wet {\n   type discrete[2] {yes, no}",
        "»Wet { type continuous",
        "unsupported",
        "continuous",
    ),
    ("garden.xmlbif", "0.5 0.5", "»0.5 0.6", "row-sum", "sums to 1.1"),
    ("garden.xmlbif", "0.5 0.5", "0.5 »0,5", "bad-number", "with a point"),
    ("garden.xmlbif", "0.5 0.5", "5e-1 »1-5e-1", "bad-number", "'1-5e-1' is not"),
    ("garden.xmlbif", "0.5 0.5", "0.5».1 0.5", "bad-number", "0.5.1"),
    ("garden.xmlbif", "<GIVEN>Hose", "<!--é-->»<GIVEN>Hoes", "unknown-name", "mean 'Hose'"),
    ("garden.xmlbif", "<GIVEN>Hose</GIVEN>", "»<FOR>Hose</FOR>", "duplicate-key", "second <for>"),
    ("garden.xmlbif", "<GIVEN>Hose</GIVEN>", "»<IF>Hose</IF>", "unsupported", "<if>"),
    ("garden.xmlbif", "</NETWORK>", "</NETWORK>»<NETWORK/>", "duplicate-key", "second <network>"),
    ("garden.xmlbif", "Garden</NAME>", "Gardé</»NAM>", "syntax", "mismatched tag"),
    ("picnic.xml", '"nature"><NAME>Sky', '"gaussian">»<NAME>Sky', "unsupported", "gaussian"),
    ("picnic.xml", "<FOR>Go</FOR>", "<FOR>Go</FOR>»<GIVEN>Fee</GIVEN>", "unsupported", "utility"),
    ("garden.net", "discrete node Hose", "continuous node »Hose", "unsupported", "continuous"),
    ("garden.net", "discrete node Hose", "function »Hose", "unsupported", "function"),
    ("garden.net", "node Wet", "»instance W : C (a = b)", "unsupported", "instance"),
    (
        "garden.net",
        "{ data = ( 5",
        '{ »model_data = (if (a == 1, "x", "y")); data = ( 5',
        "unsupported",
        "expression",
    ),
    ("garden.net", "(Hose) { data = ( 5 3 2 ); }", "(»Hose) { }", "bad-distribution", "no data"),
    ("garden.net", "( 0 7 )", "( »0 0 )", "row-sum", "sums to 0"),
    ("garden.net", "( 0 7 )", "( »-1 7 )", "out-of-range", "probability"),
    ("garden.net", "position = (40 120);", "»position = (40 120)", "syntax", "name = value;"),
    ("picnic.net", "(Sky) {", "(»Sky Told) {", "unsupported", "joint table"),
    ("picnic.net", "(Ask) {}", "(Ask) {} potential (»Ask) {}", "duplicate-key", "twice"),
    ("garden.xdsl", IN_ROWS, "»" + TRANSPOSED, "row-sum", "only if Wet varies slowest"),
    ("garden.xdsl", "</nodes>", '»<equation id="E"/></nodes>', "unsupported", "<equation>"),
    ("garden.xdsl", "</nodes>", '»<noisyadder id="E"/></nodes>', "unsupported", "<noisyadder>"),
    ("garden.xdsl", "</nodes>", "</nodes>»<dynamic/>", "unsupported", "dynamic"),
    ("garden.xdsl", '<cpt id="Rain"', '»<cpt dynamic="plate" id="Rain"', "unsupported", "dynamic"),
    ("picnic.xdsl", "sun rain nothing", "sun »rian nothing", "unknown-name", "mean 'rain'"),
    ("picnic.xdsl", "<weights>0.5</weights>", "»<expression/>", "unsupported", "expression"),
    ("picnic.xdsl", "<parents>Fee<", "»<parents>Ask Fee<", "unsupported", "earlier utility"),
    ("cough.xdsl", "<strengths>1 2 0", "»<strengths>1 1 0", "bad-key", "each state of Flu"),
    ("cough.xdsl", "0.6 0.3 0.1", "»0.6 0.3 0.3", "row-sum", "Flu = severe"),
    ("cough.xdsl", "0.4 0.6 0.2", "»0.4 0.4 0.2", "row-sum", "of Awake"),
    ("garden.dne", "(0.9,  0.1)", "(»@imposs, @imposs)", "unsupported", "@imposs"),
    ("garden.dne", "probs = (0.2, 0.8)", 'equation = »"p (Rain) = 0.5"', "unsupported", "equation"),
    ("garden.dne", "(Rain, Hose);", "(Rain, Hose); delays = »(0, 1);", "unsupported", "delay"),
    ("garden.dne", "(Rain, Hose);", "(Rain, »NOTE1);", "unsupported", "constant NOTE1"),
    ("garden.dne", "node Wet {", "»define node Wet {", "unsupported", "inheritance"),
    ("garden.dne", "Wet {\n\tkind = NATURE", "»Wet {kind = DISCONNECTED", "unsupported", "kind"),
    ("garden.dne", "NOTE1 {\n\tkind = CONSTANT", "»X {kind = NATURE", "unsupported", "continuous"),
    ("garden.dne", "states = (yes, no)", "numstates = »999999999", "row-length", "too short"),
    ("garden.dne", "belief =", "»probs =", "duplicate-key", "given twice"),
    ("garden.uai", "BAYES", "»MARKOV", "unsupported", "Markov"),
    ("garden.uai", "3 0 1 2", "3 »2 0 1", "unsupported", "child comes first"),
    ("garden.uai", SCOPES, "3 0 1 »2   # c\n1 1   # b\n1 0   # a", "unsupported", "aGrUM"),
    ("garden.uai", "0 1 0.5", "»0 0.0 0.5", "unsupported", "row of zeros"),
    ("garden.uai", "2 3 2", "2 »999999999 2", "row-length", "too short"),
    ("garden.uai", "3 0 1 2", "3 0 »7 2", "unknown-name", "'7' is not a variable"),
    ("garden.uai", "\n2\n0.2 0.8", "\n2\n0.2 0.8 »1", "syntax", "end of the file"),
]


@pytest.mark.parametrize(("name", "old", "new", "code", "cause"), FAULTS)
def test_a_fault_or_a_missing_feature_is_named_at_its_place(load, name, old, new, code, cause):
    assert old in TEXTS[name]
    assert_fault(lambda text: load(text, name), TEXTS[name].replace(old, new, 1), code, cause)


def test_agrum_has_an_order_of_its_own_in_xdsl(load):
    text = re.sub(r"<genie [^>]*", '»<genie version="1.0" app="aGrUM 3.3.1"', TEXTS["garden.xdsl"])
    assert_fault(lambda text: load(text, "m.xdsl"), text, "unsupported", "Wet has the first parent")
    text = text.replace("»", "").replace("Rain Hose<", "Rain<").replace(IN_ROWS, "1 0 0.5 0.5")
    assert load(text, "m.xdsl").solve("P(Wet = yes)").value == pytest.approx(0.2 + 0.8 * 0.5)


@pytest.mark.parametrize(("after_scope", "after_row"), [("   ", " "), ("", " "), ("", "")])
def test_agrum_is_known_by_its_spacing_without_its_comments(load, after_scope, after_row):
    tables = (["0.2 0.8"], ["0.5 0.5"], ["1 0", "0.9 0.1", "0.5 0.5", "0 1"])
    rows = ("".join(f"\n  {row}{after_row}" for row in table) for table in tables)
    body = "".join(f"\n\n{len(text.split())}{text}" for text in rows)
    text = f"BAYES\n3\n2 2 2 \n3\n1 0\n1 1\n3 0 1 »2{after_scope}\n{body}\n\n"
    assert_fault(lambda text: load(text, "m.uai"), text, "unsupported", "its spacing")
    advised = text.replace("»", "").replace("\n\n\n", "\n")
    assert load(advised, "m.uai").table("2")[0, 1, 0] == pytest.approx(0.9)


def test_xml_entities_stay_inside_the_file_and_stay_small(edited, tmp_path):
    (outside := tmp_path / "outside.dtd").write_text('<!ENTITY tap "secret">')
    name, tap, uri = "garden.xmlbif", '<!ENTITY tap "the tap">', outside.as_uri()
    laughs = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    for code, *changes in (
        ("unsupported", tap, f'<!ENTITY tap SYSTEM "{uri}">'),
        ("unsupported", tap, f'<!ENTITY % more SYSTEM "{uri}"> %more;'),
        ("syntax", tap, "", "<!DOCTYPE BIF", f'<!DOCTYPE BIF SYSTEM "{uri}"'),
        ("unsupported", tap, f'<!ENTITY e0 "ha">{laughs}', "&tap;", "&e9;"),
        ("unsupported", '"the tap"', '"&#60;b/>"'),
        ("too-large", '"the tap"', f'"{"a" * 5000}"', "&tap;", "&tap;" * 5000),
        ("too-large", tap, f'<!ATTLIST b x CDATA "{"a" * 5000}">', "&tap;", "<b/>" * 5000),
    ):
        error = raised(code, edited, name, *changes)
        assert error.diagnostics[0].line
        assert "secret" not in str(error)


@pytest.mark.parametrize(
    ("name", "content"),
    [("m.neta", b"\x89\xfe"), ("m.dsc", "a {\n  b : c : d\n}"), ("m.txt", "network x { }")],
)
def test_a_suffix_that_names_no_format_is_blamed(load, name, content):
    with pytest.raises(uncertc.ModelError, match=f"'{name[1:]}' names no format"):
        load(content, name)
    assert load("uncertc: 1\nkind: network\nvariables: {A: {p: 1}}", name).variables


def test_deep_nesting_is_no_crash(edited):
    raised("too-large", edited, "garden.dne", "autoupdate", "a b {" * 5000)
    deep = "<submodel>" * 5000 + "</submodel>" * 5000
    assert edited("garden.xdsl", "</genie>", f"{deep}</genie>").title == "Garden"


@pytest.mark.parametrize("name", TEXTS)
def test_a_truncated_file_is_an_error_with_a_place(load, name):
    text = TEXTS[name].removesuffix(" % class Picnic\n").rstrip().removesuffix(";")
    for end in range(0, len(text) - 1, 5):
        with pytest.raises(uncertc.ModelError) as caught:
            load(text[:end], name)
        assert all(found.line for found in caught.value.diagnostics)


def test_a_net_file_cut_before_a_decisions_links_is_an_error(load):
    text = 'node X { states = ("a"); } decision D { states = ("a"); } potential (X) { data = (1); }'
    raised("missing-key", load, text, "cut.net")


def garbled(text, rng):
    words = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        i, other = rng.randrange(len(words)), rng.choice(words)
        odd = rng.choice([*'"\\(){}<>;,|=#%&@-.`\0²', "1e999", "9" * 5000, "nan", "else", "/*"])
        words[i] = rng.choice(["", other, odd, words[i] + odd, words[i] * 2])
    return "".join(words)


@pytest.mark.parametrize("name", TEXTS)
def test_a_garbled_file_loads_or_is_an_error_with_a_place(load, name):
    rng, refusals = random.Random(name), 0
    for _ in range(150):
        try:
            load(garbled(TEXTS[name], rng), name)
        except uncertc.ModelError as error:
            assert error.diagnostics
            assert all(found.line for found in error.diagnostics)
            refusals += 1
    assert refusals > 50

"""Exports to the formats of other network tools, and the way back."""

from xml.etree import ElementTree

import pytest
from decision_twin import Twin
from judge import RandomModel, flat
from support import child, example, model, network, raised

import uncertc

NAMED = ["bif", "xmlbif", "net", "xdsl"]
FORMATS, DIAGRAMS = [*NAMED, "uai"], NAMED[1:]
HOSTILE = [
    *['a"; } node b {', "</NAME><x>&amp;", "]]>", "a) 1, 0; }", "/* a", "// a", "% a", "a | b"],
    *["a\nb", "a\x00", "a\\", " a", "a, b", "", "table", "node", "potential", "else", "any"],
    *["<5", ">5", "-1", "1e5", "0.5", "Cárie", "雨", "晴", "a b", "a_b", "A_B", "\ufffe"],
]


@pytest.fixture
def exported(tmp_path):
    def exported(source, suffix, **options):
        exported.path = tmp_path / f"out.{suffix}"
        exported.notes = source.convert(exported.path, **options)
        return uncertc.load(exported.path)

    return exported


def lawn(**sections):
    wet = {"given": ["Sky", "Tap"], "table": ["0.1", "0.2", "0.3", "0.4", "5e-7", "60%"]}
    sky = {"states": ["sun", "fog", "rain"], "p": ["0.50", ".3", "0.2"], "cuts": [1, 2]}
    return model("network", variables={"Wet": wet, "Sky": sky, "Tap": {"p": "0.25"}}, **sections)


WET = "0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.0000005 0.9999995 0.6 0.4"


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        ("bif", "probability ( Wet | Sky, Tap ) { (sun, true) 0.1, 0.9; (sun, false) 0.2, 0.8;"),
        ("bif", "probability ( Sky ) { table 0.50, 0.3, 0.2; }"),
        ("xml", f"<FOR>Wet</FOR> <GIVEN>Sky</GIVEN> <GIVEN>Tap</GIVEN> <TABLE>{WET}</TABLE>"),
        (
            "xdsl",
            f"<parents>Sky Tap</parents> <probabilities>{WET}</probabilities> </cpt> </nodes>",
        ),
        (
            "net",
            "potential (Wet | Sky Tap) { data = (((0.1 0.9) (0.2 0.8)) ((0.3 0.7) (0.4 0.6)) "
            "((0.0000005 0.9999995) (0.6 0.4))); }",
        ),
        ("uai", f"BAYES 3 2 3 2 3 3 1 2 0 1 1 1 2 12 {WET} 3 0.50 0.3 0.2 2 0.25 0.75"),
    ],
)
def test_tables_are_in_the_order_of_the_format(suffix, expected, exported):
    exported(lawn(), suffix)
    assert expected in " ".join(exported.path.read_text().split())
    assert "Cuts are left out, of: Sky." in exported.notes


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("seed", range(15))
def test_random_models_keep_their_answers(seed, suffix, exported):
    judge = RandomModel(seed, joint=seed % 5 == 0, parameters=seed % 2 == 0)
    question = judge.question()
    found = exported(uncertc.load(judge.document), suffix + ".gz" * (seed % 3 == 0))
    if suffix == "uai":
        question.weights, question.done = [], {}
        assert found.joint().ravel().tolist() == pytest.approx([p for _, p in question.worlds()])
        return
    for query, expected in question.answers().items():
        if expected is None:
            raised("impossible-evidence", found.solve, query, question.evidence)
        elif query.startswith("MAP"):  # rounding may break a tie
            assert found.solve(query, question.evidence).value["p"] == pytest.approx(expected["p"])
        else:
            assert flat(found.solve(query, question.evidence).value) == pytest.approx(
                flat(expected)
            )


@pytest.mark.parametrize("suffix", DIAGRAMS)
@pytest.mark.parametrize("seed", range(15))
def test_random_diagrams_keep_their_answers(seed, suffix, exported):
    twin = Twin(seed)
    twin.evidence, twin.soft, twin.open = {}, {}, list(twin.knows)
    source = twin.load()
    found = exported(source, suffix)
    assert found.warnings == ()
    ours, theirs = (one.solve().value for one in (found, source))
    assert ours["utility"] == pytest.approx(theirs["utility"])
    assert [list(ours["policy"][d]) for d in twin.knows] == [
        list(theirs["policy"][d]) for d in twin.knows
    ]


def test_a_decision_has_an_arc_from_all_that_is_known_by_then(exported):
    decisions = {"First": {"options": ["a", "b"], "knows": ["A"]}, "Next": {"options": ["c", "d"]}}
    utilities = {"A": {"given": ["Next"], "table": [1, "-1/4"]}, "Fee": {"table": -3}}
    source = model("network", variables={"A": {"p": 0.5}}, decisions=decisions, utilities=utilities)
    for suffix in ("xmlbif", "xdsl", "net"):
        assert exported(source, suffix).solve().value["utility"] == -2
        assert "'A' to A_2" in exported.notes[0]
    assert "potential (Next | A First)" in exported.path.read_text()


@pytest.mark.parametrize("suffix", NAMED)
def test_no_name_breaks_out_of_the_syntax(suffix, exported):
    count = len(HOSTILE)
    row = [f"{i + 1}/{count * (count + 1) // 2}" for i in range(count)]
    variables = {name: {**child("Root", 0, 0), "about": name, "title": name} for name in HOSTILE}
    for i, entry in enumerate(variables.values()):
        entry["table"] = [int(j <= i) for j in range(count)]
    variables = {"Root": {"states": HOSTILE, "p": row}, **variables}
    source = model("network", variables=variables, title="".join(HOSTILE), about=" ".join(HOSTILE))
    found = exported(source, suffix)
    ours, theirs = (list(flat(one.solve().value).values()) for one in (found, source))
    assert ours == pytest.approx(theirs)
    assert {"a_b", "A_B"} <= {*found.variables} & {*found.variables["Root"].states}
    assert sum("are changed to suit" in note for note in exported.notes) == 2
    if suffix in ("xmlbif", "xdsl"):
        assert ElementTree.parse(exported.path).find(".//x") is None


def test_a_new_name_is_like_the_old(exported):
    states = ["<5", "5-12", ">=12", "-1", "é"]
    found = exported(network(**{"Âge (years)": {"states": states, "p": ["0.2"] * 5}}), "xdsl")
    assert found.variables["Age_years"].states == ("lt_5", "s5_12", "ge_12", "minus_1", "e")
    assert "<name>Âge (years)</name>" in exported.path.read_text("utf-8")
    assert exported.notes[0] == "Names are changed to suit XDSL: 'Âge (years)' to Age_years."


@pytest.mark.parametrize("suffix", NAMED)
def test_titles_and_descriptions_are_kept(suffix, exported):
    variables = {"A": {"p": "0.5", "about": "In m², 50% <b>"}}
    found = exported(model("network", variables=variables, title="A & B", about="Café"), suffix)
    assert (found.title, found.about, exported.notes) == ("A & B", "Café", [])
    assert found.variables["A"].about == "In m², 50% <b>"


def test_a_description_cannot_end_a_bif_property(exported):
    found = exported(network(A={"p": "0.5", "about": 'One; "two"\nthree'}), "bif")
    assert found.variables["A"].about == "One, 'two' three"
    assert exported.notes == [
        "Titles and descriptions lose characters that cannot be written, for: A."
    ]


def test_what_is_changed_or_left_out_is_said(exported):
    source = model(
        "network",
        about="A probability",
        parameters={"w": "0.5"},
        variables={"A": {"p": "1/3"}, "B": {"noisy_or": {"causes": {"A": "w"}, "leak": "0.1"}}},
        evidence={"B": True},
        queries=["P(A)"],
    )
    exported(source, "bif", set={"w": "0.7"})
    assert "(true) 0.73, 0.27;" in exported.path.read_text()
    assert exported.notes == [
        "Gates and noisy variables are expanded to tables: B.",
        "Numbers are rounded to 17 digits, in: A.",
        "Parameters are written at their values: w = 0.7.",
        "Evidence is left out: B.",
        "The query is left out.",
        "Text on the model that some BIF readers would trip on is left out: about.",
    ]


def test_an_order_applies_to_any_format(exported):
    found = exported(example("toothache"), "net", order=["Catch", "Toothache", "Cavity"])
    assert found.parents("Cavity") == ("Catch", "Toothache")
    assert found.solve("P(Cavity = true | Toothache, Catch)").value == pytest.approx(27 / 31)


@pytest.mark.parametrize(
    ("name", "suffix", "cause"),
    [
        ("airport", "bif", "BIF cannot hold decisions"),
        ("airport", "uai", "UAI cannot hold decisions"),
        ("meningitis", "net", "facts"),
        ("umbrella", "xdsl", "temporal"),
        ("flu", "xmlbif", "belief"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(name, suffix, cause, exported):
    error = raised("unsupported", exported, example(name), suffix)
    assert cause in str(error) and error.diagnostics[0].line
    assert not exported.path.exists()


def test_a_reading_and_a_huge_expansion_are_refused(exported):
    reading = network(Heat={"normal": {"mean": 0, "sd": 1}})
    assert "the normal reading Heat" in str(raised("unsupported", exported, reading, "net"))
    causes = {f"C{i}": {"p": "0.1"} for i in range(30)}
    wide = network(**causes, Effect={"noisy_or": {"causes": dict.fromkeys(causes, "0.5")}})
    assert "Effect has 30 parents" in str(raised("too-large", exported, wide, "bif"))


def test_rows_that_else_stands_for_count_against_one_limit_for_the_model(exported):
    causes = {f"C{i}": {"p": "0.1"} for i in range(19)}
    effects = {f"E{i}": {"given": list(causes), "table": {"else": "0.5"}} for i in range(5)}
    error = raised("too-large", exported, network(**causes, **effects), "bif")
    assert "E4 has 19 parents" in str(error)
    assert "4,194,304 cells" in str(error)


def test_uai_has_its_evidence_beside_it(exported, tmp_path):
    beside, soft = tmp_path / "out.uai.evid", {"likelihood": {"true": 1, "false": 2}}
    exported(lawn(), "uai")
    assert not beside.exists()
    found = exported(lawn(evidence={"Sky": "2.5", "Tap": soft, "Wet": False}), "uai")
    assert beside.read_text() == "2 0 1 1 2\n"
    assert found.solve("P(2)").value["0"] == pytest.approx(0.249999875 / 0.549999875)
    assert "Evidence is left out: Tap." in exported.notes
    raised("unwritable-file", exported, lawn(), "uai.gz")
    assert exported(lawn(), "uai").solve("loglik()").value == pytest.approx(0)


def test_uai_writes_both_files_or_neither(tmp_path):
    (target := tmp_path / "out.uai").mkdir()
    raised("unwritable-file", lawn(evidence={"Wet": True}).convert, target)
    assert list(tmp_path.iterdir()) == [target]
    (beside := tmp_path / "out.uai.evid").write_text("1 2 0")
    raised("unwritable-file", lawn(evidence={"Wet": True}).convert, target)
    assert beside.read_text() == "1 2 0"

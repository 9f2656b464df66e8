"""The importers of networks and influence diagrams. Each dialect has a file of the same model."""

import decimal
import gzip
import re
from fractions import Fraction

import numpy as np
import pytest
from support import FIXTURES, assert_fault, raised

from uncertc.compiler.pipeline import compile_model

TEXTS = {path.name: path.read_text() for path in sorted((FIXTURES / "networks").iterdir())}
PICNICS = [name for name in TEXTS if name.startswith("picnic")]
GARDENS = [name for name in TEXTS if name not in (*PICNICS, "cough.xdsl")]
NAMED = [name for name in GARDENS if name != "garden.uai"]
WET = [[[0.8, 0.2], [0.9, 0.1], [1, 0]], [[0, 1], [0.5, 0.5], [0.75, 0.25]]]


def document(name):
    return compile_model(FIXTURES / "networks" / name).document.value


@pytest.mark.parametrize("name", GARDENS)
def test_every_dialect_gives_the_same_tables_however_it_is_saved(load, name):
    text = TEXTS[name]
    for saved, file in (
        (text, name),
        (text.replace("\n", "\r\n"), name.upper()),
        (text.replace("\n", "\r"), name),
        ("\ufeff\n" + text.replace("\t", "  ").rstrip(), name),
        (gzip.compress(text.encode()), f"{name}.gz"),
    ):
        model = load(saved, file)
        rain, hose, wet = model.variables
        assert model.parents(wet) == (rain, hose)
        for variable, table in ((rain, [0.2, 0.8]), (hose, [0.5, 0.3, 0.2]), (wet, WET)):
            assert model.table(variable) == pytest.approx(np.array(table))
        assert not model.warnings


@pytest.mark.parametrize("name", NAMED)
def test_names_titles_and_comments_are_kept(load, name):
    root = document(name)
    rain, hose, _ = root["variables"].values()
    assert root["title"] == "Garden"
    assert (hose["title"], hose["about"]) == ("Garden hose", "How far the tap is open")
    assert hose["states"] == ["off", "low", "high"]
    assert rain.keys() == {"states", "p"}
    model = load(TEXTS[name].replace("Hose", "Mangueirão").replace("high", "élevé"), name)
    assert model.solve("P(Mangueirão = élevé)").value == pytest.approx(0.2)


def test_numbers_stay_as_typed_and_weights_are_exact(edited):
    assert document("javabayes.bif")["variables"]["Rain"]["p"] == ["0.2", "8.0E-1"]
    root = document("garden.net")
    assert root["variables"]["Hose"]["p"] == ["5/10", "3/10", "2/10"]
    assert root["about"] == 'Two causes;\n100% "made up".'
    model = edited("garden.net", "5 3 2", "0.33 0.33 3.3e-1")
    assert model.solve("P(Hose = low)", fractions=True).value == Fraction(1, 3)


@pytest.mark.parametrize("name", PICNICS)
def test_influence_diagrams(load, name):
    """Asking gives 0.7 × 30 + 0.3 × 10 − 2, against 18 for going out unasked."""
    model = load(TEXTS[name], name)
    best = model.solve("MEU()").value
    assert best["utility"] == pytest.approx(22)
    go = {"yes, sun": "out", "yes, rain": "home", "no, nothing": "out"}
    assert best["policy"] == {"Ask": {"*": "yes"}, "Go": go}
    assert not model.warnings


GUESSES = """
node Coin { states = ("h" "t"); } node Die { states = ("h" "t"); }
decision Sighted { states = ("h" "t"); } decision Blind { states = ("h" "t"); }
utility A { } utility B { }
potential (Coin) { data = (1 1); } potential (Die) { data = (1 1); }
potential (Sighted | Coin) { } potential (Blind) { }
potential (A | Coin Sighted) { data = (1 0 0 1); } potential (B | Coin Blind) { data = (1 0 0 1); }
"""


def test_a_decision_learns_nothing_from_one_that_no_link_puts_before_it(load):
    """Two guess a coin. One sees it, and the other is right half of the time."""
    model = load(GUESSES, "m.net")
    assert model.solve("MEU()").value["utility"] == pytest.approx(1.5)
    assert not model.warnings
    linked = load(GUESSES.replace("(Blind)", "(Blind | Sighted)"), "m.net")
    assert linked.solve("MEU()").value["utility"] == pytest.approx(2)


def test_unlinked_decisions_that_each_know_something_else_are_refused(load):
    text = GUESSES.replace("(Blind)", "(Blind | Die)").replace("decision Blind", "decision »Blind")
    assert_fault(lambda text: load(text, "m.net"), text, "bad-decision", "Sighted and Blind")


def test_a_utility_without_parents_is_a_constant(edited):
    model = edited("picnic.net", "(Fee | Ask) { data = (-2 0)", "(Fee) { data = 3")
    assert model.solve("MEU()").value["utility"] == pytest.approx(27)


def test_noisy_max_follows_its_strengths_and_keeps_the_tables_below_it(load):
    model = load(TEXTS["cough.xdsl"], "cough.xdsl")
    assert "noisy_max" in document("cough.xdsl")["variables"]["Cough"]
    none = 0.1 * 0.6 * 0.9
    assert model.solve("P(Cough)", {"Flu": "severe", "not": "yes"}).value == pytest.approx(
        {"hacking": 0.6, "dry": 0.4 - none, "none": none}
    )
    assert model.solve("P(Cough = none)", {"Flu": "mild", "not": "no"}).value == pytest.approx(0.45)
    for cough, other, awake in (("hacking", "no", 0.8), ("dry", "yes", 0.5), ("none", "no", 0.1)):
        found = model.solve("P(Awake = yes)", {"Cough": cough, "not": other}).value
        assert found == pytest.approx(awake)


HUGIN_STATES = 'states = ("off" "low" "high");'
NETICA_STATES = "discrete = TRUE;\n\tstates = (off, low, high);\n\tlevels = (0, 1, 2);"


@pytest.mark.parametrize(
    ("name", "new", "states"),
    [
        ("garden.net", 'states = ("" "" ""); subtype = number; state_values = (1 2 4);', "1,2,4"),
        ("garden.net", 'states = ("" "" "");', "0,1,2"),
        ("garden.net", "states = ([0;1[ [1;2[ [2;3] );", "[0;1[,[1;2[,[2;3]"),
        ("garden.dne", "discrete = TRUE; levels = (1, 2, 4);", "1,2,4"),
        ("garden.dne", "numstates = 3;", "0,1,2"),
        ("garden.dne", 'numstates = 3; statetitles = ("a b", "c", "d");', "a b,c,d"),
        ("garden.dne", 'numstates = 3; statetitles = (, , "d");', "0,1,2"),
        ("garden.dne", "discrete = FALSE; levels = (3, 2, 1, 0);", "3 to 2,2 to 1,1 to 0"),
    ],
)
def test_states_without_names(edited, name, new, states):
    model = edited(name, HUGIN_STATES if name == "garden.net" else NETICA_STATES, new)
    assert list(model.variables["Hose"].states) == states.split(",")


def test_intervals_take_numbers_as_evidence(edited):
    hugin = 'states = ("" "" ""); subtype = interval; state_values = (0 2 5 infinity);'
    netica = "discrete = FALSE; levels = (0, 2, 5, INFINITY);"
    for model in (
        edited("garden.net", HUGIN_STATES, hugin),
        edited("garden.dne", NETICA_STATES, netica),
    ):
        assert model.variables["Hose"].states[1] == "2 to 5"
        assert model.solve("P(Wet = yes)", {"Rain": "no", "Hose": 2}).value == pytest.approx(0.5)


def test_a_netica_function_of_numbers_picks_their_intervals(edited):
    node = "node Flow {discrete = FALSE; levels = (0, 0, 2, 5); parents = (Hose);"
    model = edited("garden.dne", "ElimOrder", f"{node} functable = (0, 2, 0.5);}}; ElimOrder")
    assert model.solve("P(Flow)").value == pytest.approx(
        {"0 to 0": 0.5, "0 to 2": 0.2, "2 to 5": 0.3}
    )


def test_bif_states_with_spaces_commas_and_marks(load):
    spaced = TEXTS["agrum.bif"].replace("high", "very high")
    quoted = TEXTS["agrum.bif"].replace("high", '"(5; 9] \\"//\\" {x}"')
    for text, state in ((spaced, "very high"), (quoted, '(5; 9] "//" {x}')):
        model = load(text, "garden.bif")
        assert model.variables["Hose"].states[2] == state
        assert model.table("Wet") == pytest.approx(np.array(WET))


def test_weights_ignore_the_callers_decimal_context(edited):
    with decimal.localcontext(prec=2, Emax=2):
        model = edited("garden.net", "5 3 2", "5001 2999 2000")
    assert model.solve("P(Hose = off)").value == pytest.approx(0.5001)


def test_a_bif_root_may_have_a_row_of_no_states(load):
    text = "variable A { type discrete [2] {a, b}; } probability (A) { () 0.2, 0.8; }"
    assert load(text, "m.bif").solve("P(A = a)").value == pytest.approx(0.2)


def test_the_old_xml_dialect_may_give_single_rows(edited):
    rows = (
        "<ENTRY><VALUE>no</VALUE><VALUE>low</VALUE><TABLE>0.5 0.5</TABLE></ENTRY>"
        "<DEFAULT><TABLE>1 0</TABLE></DEFAULT>"
    )
    old = re.search(r"<TABLE>0.8 0.9.*", TEXTS["javabayes.xml"])[0]
    model = edited("javabayes.xml", old, rows)
    assert model.solve("P(Wet = no)").value == pytest.approx(0.8 * 0.3 * 0.5)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("javabayes.bif", "position = (40, 40)", "observed no"),
        ("garden.xmlbif", "position = (40, 40)", "observed no"),
        ("garden.dne", "belief = (0.9, 0.1)", "evidence = no"),
    ],
)
def test_a_stored_finding_is_named_and_not_applied(edited, name, old, new):
    model = edited(name, old, new)
    assert model.solve("P(Rain = yes)").value == pytest.approx(0.2)
    assert [(w.code, "Rain" in w.message) for w in model.warnings] == [("unused", True)]


@pytest.mark.parametrize("evidence", ["2 2 0 1 1", "1\r\n2 1 1 2 0\r\n"])
def test_uai_evidence_lies_beside_the_model(load, tmp_path, evidence):
    (tmp_path / "m.uai.evid").write_text(evidence)
    text = TEXTS["garden.uai"]
    for model in (load(text, "m.uai"), load(gzip.compress(text.encode()), "m.uai.gz")):
        assert model.solve("P(0 = 0)").value == pytest.approx(0.18 / (0.18 + 0.4))


@pytest.mark.parametrize(
    ("evidence", "code", "column"),
    [
        ("1 3 0", "unknown-name", 3),
        ("1 1 3", "unknown-name", 5),
        ("2 1 0 1 1", "duplicate-key", 7),
        ("2 1 0 0 1 0 1", "syntax", 1),
        ("1 0 x", "syntax", 5),
    ],
)
def test_errors_point_into_the_evidence_file(load, tmp_path, evidence, code, column):
    (tmp_path / "m.uai.evid").write_text(evidence)
    (found,) = raised(code, load, TEXTS["garden.uai"], "m.uai").diagnostics
    assert (found.file, found.column) == (str(tmp_path / "m.uai.evid"), column)

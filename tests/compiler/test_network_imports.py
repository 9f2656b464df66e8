"""The importers of networks and influence diagrams. Each dialect has a file of the same model."""

import decimal
import gzip
import random
import re
from fractions import Fraction

import numpy as np
import pytest
from support import FIXTURES, assert_fault, raised

import uncertc
from uncertc.compiler.pipeline import compile_model

TEXTS = {path.name: path.read_text() for path in sorted((FIXTURES / "networks").iterdir())}
PICNICS = [name for name in TEXTS if name.startswith("picnic")]
GARDENS = [name for name in TEXTS if name not in (*PICNICS, "cough.xdsl")]
NAMED = [name for name in GARDENS if name != "garden.uai"]
WET = [[[0.8, 0.2], [0.9, 0.1], [1, 0]], [[0, 1], [0.5, 0.5], [0.75, 0.25]]]


@pytest.fixture
def edited(load):
    """Load a fixture with each `old` replaced by the `new` after it."""

    def edited(name, *changes):
        text = TEXTS[name]
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in text
            text = text.replace(old, new, 1)
        return load(text, name)

    return edited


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

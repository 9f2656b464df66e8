"""FLL, FIS and FCL are read as their own tools read them. The values are worked by hand."""

import gzip
import json
import math
import random
import re

import pytest
from support import FIXTURES, raised

import uncertc

FOLDER = FIXTURES / "fuzzy"
CASES = {
    # mild = hot = 1/2 and dry = 1/4. The strengths for mist are 1/8 and 1/10.
    "greenhouse.fll": (
        {"heat": 25, "damp": 40},
        {"vent": (1 + 2 * 8) / 3, "mist": 40 * 5 / 9, "pump": math.sqrt(40 * 5 / 9)},
    ),
    "kettle-version-5.fll": ({"level": 0.25}, {"minutes": 0.75 * 1 + 0.25 * 4}),
    # 0.75 × 0.75 × 0.5 for Soft, and 0.5 + 0.25 − 0.125 for Hard.
    "brake-matlab.fis": (
        {"Speed (km/h)": 75, "Gap ahead": 25},
        {"Force": (0.28125 * 2 + 0.625 * 10) / (0.28125 + 0.625)},
    ),
    # left = 1/5 and right = 1, whose rule counts twice.
    "servo-old.fis": ({"rate": 1, "angle": 2}, {"torque": (4 / 5 - 8) / 2.2}),
    # The two terms at 100 share max(0.75³, 0.375), and `off` has the root of 0.25.
    "dimmer-octave.fis": ({"day-light": 0.25}, {"lamp": 100 * 0.75**3 / (0.75**3 + 0.5)}),
    # `extremely` makes 0.75 into 0.875. `very` squares that, for the heater too.
    "dimmer-fuzzylite.fis": ({"light": 0.25}, {"lamp": 76.5625 + 1, "heater": 7.65625}),
    # low = 3/4, high = 1/4, and the third premise is 1/4 + 1/2 − 1/8.
    "sluice-standard.fcl": (
        {"depth": 1.5, "rain": 5},
        {"gate": (0.75 * -10 + 0.5 * 90) / 1.25, "alarm": 0.625},
    ),
    # small = large = 1/2. Without ACCU, `low` has 1/2 + 1/4.
    "oven-jfuzzylogic.fcl": (
        {"dough": 2},
        {"heat": (0.75 * 110 + 0.5 * 190) / 1.25, "time": (22 + 64) / 2},
    ),
    "oven-fuzzylite.fcl": (
        {"dough": 2},
        {"heat": (0.25 * 110 + 0.5 * 190) / 0.75, "time": (22 + 256) / 2},
    ),
}
SAVED = {
    "as it is": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "with stray spaces": lambda text: " " + text.replace("\n", " \t\n\n  ").replace(":=", " := "),
    "in capitals": str.upper,
    "in small letters": str.lower,
}


def text_of(name):
    return (FOLDER / name).read_text("utf-8")


def crisp(model, evidence):
    return {name.lower(): value for name, value in model.solve("crisp(*)", evidence).value.items()}


def expected(name):
    return pytest.approx({output.lower(): value for output, value in CASES[name][1].items()})


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", CASES)
def test_each_dialect(load, name, saved):
    assert crisp(load(SAVED[saved](text_of(name)), name), CASES[name][0]) == expected(name)


@pytest.mark.parametrize("name", CASES)
def test_as_yaml_and_zipped(load, tmp_path, name):
    load(gzip.compress(text_of(name).encode()), f"{name}.gz").convert(tmp_path / "out.yaml")
    assert crisp(uncertc.load(tmp_path / "out.yaml"), CASES[name][0]) == expected(name)


@pytest.mark.parametrize("accented", ["pâte", "pa\u0302te", "тесто"])
def test_accents(load, accented):
    for name, old in [("oven-jfuzzylogic.fcl", "dough"), ("dimmer-fuzzylite.fis", "light")]:
        model = load(text_of(name).replace(old, accented), name)
        assert crisp(model, {accented: CASES[name][0][old]}) == expected(name)


def test_the_yaml_keeps_names_comments_and_numbers(tmp_path):
    def converted(name):
        uncertc.load(FOLDER / name).convert(tmp_path / "out.yaml")
        return (tmp_path / "out.yaml").read_text("utf-8")

    kept = {
        "greenhouse.fll": [
            "Vents and mist: from the air inside",
            "about: air temperature in °C",
            "about: relative humidity in %",
            "mild: {ramp: [30.000, 20.000]}",
            "2.000 * heat - 0.500 * damp + 10.000",
            "title: water",
        ],
        "brake-matlab.fis": ["if `Speed (km/h)` is Fast and `Gap ahead` is not Short then Force"],
        "servo-old.fis": ["plane_1:", "plane_2:"],
        "dimmer-octave.fis": ["about: A lamp that follows", "about: Measured at the window"],
        "sluice-standard.fcl": ["about: from the gauges", "range: [0, 2]"],
        "oven-jfuzzylogic.fcl": ["about: Bakes bread.", "Weight in kg", "Small loaves are the"],
    }
    for name, pieces in kept.items():
        text = converted(name)
        assert [piece for piece in pieces if piece not in text] == []
    assert "about" not in converted("oven-fuzzylite.fcl")


def test_locks():
    greenhouse = uncertc.load(FOLDER / "greenhouse.fll")
    # heat is taken as 40, so mist would be 2 × 40 + 5 + 10.
    assert greenhouse.solve("crisp(mist)", {"heat": 99, "damp": -10}).value == 50


def test_a_value_kept_from_the_run_before_is_no_answer(load):
    text = text_of("kettle-version-5.fll").replace(
        "  rule: if level is low then minutes is short", ""
    )
    raised("no-rule-fires", load(text, "a.fll").solve, "crisp(minutes)", {"level": 0})
    free = load(text.replace("lock-valid: true", "lock-valid: false"), "a.fll")
    assert free.solve("crisp(minutes)", {"level": 0}).value == 1


def test_a_disabled_block_has_no_say(load):
    text = text_of("kettle-version-5.fll")
    text += "RuleBlock:\n enabled: false\n rule: if level is low then minutes is long"
    assert crisp(load(text, "a.fll"), {"level": 0.25}) == expected("kettle-version-5.fll")


def test_an_unused_term_may_name_any_output(load):
    text = text_of("greenhouse.fll").replace(
        "  term: off", "  term: idle Function pump\n  term: off"
    )
    assert crisp(load(text, "a.fll"), CASES["greenhouse.fll"][0]) == expected("greenhouse.fll")


def test_early_fuzzylite_wrote_no_version_and_ignores_low_counts(load):
    text = text_of("dimmer-fuzzylite.fis").partition("\n")[2].replace("Version=6.0", "")
    model = load(text.replace("NumRules=2", "NumRules=1"), "a.fis")
    assert crisp(model, {"light": 0.25}) == expected("dimmer-fuzzylite.fis")


def test_an_output_without_a_range_ends_where_jfuzzylogic_ends_it(load):
    text = text_of("oven-jfuzzylogic.fcl").replace("TRAPE 100 100 120 120", "GAUSS 110 5")
    text = text.replace("(180, 0) (180, 1) (200, 1)", "SIGM 0.5 180")
    assert load(text, "m.fcl").runtime.variables[1].range == (110 - 4 * 5, 180 + 9 / 0.5)


# In a fixture, a text gives way to another, in which » marks the place of the diagnostic.
FAULTS = {
    "greenhouse.fll": [
        ("Ramp 30", "»Rump 30", "unsupported", "shape 'Rump'"),
        ("mild Ramp 30.000 20.000", "»mild Ramp 30.000", "bad-term", "Ramp takes [a b]"),
        ("Ramp 30.000", "Ramp »30,5", "bad-number", "decimal point"),
        ("Ramp 30.000", "Ramp »nan", "bad-number", "'nan'"),
        ("term: hot", "term: »mild", "duplicate-name", "'mild'"),
        ("ajar Rectangle 0.000 2.000", "ajar Triangle »3 2 4", "bad-term", "left to right"),
        ("lock-range: true", "»lock-rnage: true", "unknown-key", "lock-range"),
        ("enabled: true", "enabled: »false", "unsupported", "disabled"),
        ("activation: General", "activation: »Highest 2", "unsupported", "Highest 2"),
        ("heat is hot", "heat is »hto", "unknown-name", "Did you mean 'hot'"),
        ("very mild", "»rather mild", "unsupported", "'rather' is not a hedge"),
        ("sqrt(mist)", "»erf(mist)", "unsupported", "function 'erf'"),
        ("sqrt(mist)", "sqrt(»x)", "unsupported", "the rule's strength"),
        ("on Linear 2.000 -0.500 10.000", "on Function »pump", "unsupported", "the run before"),
        ("on Linear 2.000 -0.500 10.000", "»on Linear 2", "bad-term", "needs 3 numbers"),
        ("ajar Rectangle 0.000 2.000", "ajar Function »heat", "unsupported", "depends on"),
        ("off Constant 0.000", "»off Triangle 0 1 2", "unsupported", "monotonic"),
        ("if heat is mild", "»if heat is mild or damp is dry", "missing-key", "disjunction"),
        ("then pump is load", "then »vent is wide", "unsupported", "their order"),
        ("then pump is load", "then »damp is dry", "bad-rule", "is an input"),
        ("range: 0.000 10.000", "range: »-inf inf", "out-of-range", "finite"),
        ("RuleBlock: water", "»Engine: two\nRuleBlock:", "unsupported", "second engine"),
    ],
    "kettle-version-5.fll": [
        ("WeightedAverage", "WeightedAverage »TakagiSugeno", "unsupported", "inverse Tsukamoto"),
    ],
    "brake-matlab.fis": [
        ("NumRules=2", "NumRules=»3", "syntax", "there are 2"),
        ("NumMFs=1", "NumMFs=»2", "syntax", "there are 1"),
        ("'linsmf'", "'»mymf'", "unsupported", "shape 'mymf'"),
        ("'centroid'", "'»mine'", "unsupported", "defuzzifier 'mine'"),
        ("Version=2.0", "»TypeReductionMethod='ekm'", "unsupported", "Type-2"),
        ("'Soft':'trimf',[0 2 4]", "'»Soft':'trimf',[0 2 4 1]", "bad-term", "has 4"),
        ("'trimf',[0 2 4]", "'»constant',[2]", "unsupported", "hybrid"),
        ("2 1, 2", "»3 1, 2", "unknown-name", "has 2 terms"),
        ("2 1, 2", "»2, 2", "row-length", "each of 2 input"),
        ("2 1, 2", "»0 0, 2", "unsupported", "without a condition"),
        ("(1) : 2", "(1) : »3", "syntax", "ends in 1"),
        ("2 1, 2 (1)", "»2 1, 2 (7)", "out-of-range", "weight"),
        ("[Input2]", "»[Input3]", "missing-key", "[Input2]"),
    ],
    "servo-old.fis": [("'plane':'linear',[1 0 3]", "'»plane':'linear',[1 3]", "bad-term", "3")],
    "dimmer-fuzzylite.fis": [("1.300", "»1.700", "unsupported", "hedge in '1.700'")],
    "sluice-standard.fcl": [
        ("(rain IS heavy)", "rain IS heavy »AND depth IS low", "unsupported", "parentheses"),
        ("IF depth IS low", "IF »depth", "unsupported", "without a term"),
        ("(rain IS heavy)", "»gate IS open", "unsupported", "in a condition"),
        ("(10, 1)", "(»depth, 1)", "unsupported", "depends on a variable"),
        ("WITH 0.8", "WITH »rain", "unsupported", "weight that is a variable"),
        ("shut := -10", "»shut := SIGM 1 2", "unsupported", "under this METHOD"),
        ("heavy := (0, 0) (10, 1)", "»heavy := FUNCTION 2", "unsupported", "on an input"),
        ("VAR_OUTPUT", "»VAR a : REAL; END_VAR VAR_OUTPUT", "unsupported", "block 'VAR'"),
        ("END_FUNCTION_BLOCK", "END_FUNCTION_BLOCK »FUNCTION_BLOCK", "unsupported", "second"),
        ("END_FUNCTION_BLOCK", "»(* cut", "syntax", "not closed"),
        ("\nEND_FUNCTION_BLOCK", "»", "syntax", "ends early"),
        ("FUZZIFY rain", "FUZZIFY »rian", "unknown-name", "Did you mean 'rain'"),
        ("ACCU : MAX;", "ACCU : »NSUM;", "unsupported", "Write BSUM"),
        ("ACCU : MAX;", "ACCU : MAX; »ACCU : SUM;", "duplicate-key", "twice"),
        ("IF depth", f"IF {'(' * 50}»{'(' * 5000}depth", "too-large", "nested"),
    ],
}
WARNINGS = {
    "dimmer-octave.fis": [("algebraic_sum", "»drastic_sum", "two at a time")],
    "oven-jfuzzylogic.fcl": [
        ("time IS short;", "time IS short WITH »0.5;", "every conclusion"),
        ("No1\n\tAND : MIN;", "»No1 AND : PROD; OR : MAX;", "as written"),
    ],
}


def changed(name, old, new):
    """The text, and the line and column of the mark."""
    text = text_of(name).replace(old, new, 1)
    before = text[: text.index("»")].split("\n")
    return text.replace("»", ""), (len(before), len(before[-1]) + 1)


def flat(table):
    return [pytest.param(name, *row, id=row[1][:40]) for name in table for row in table[name]]


@pytest.mark.parametrize(("name", "old", "new", "code", "cause"), flat(FAULTS))
def test_faults_are_named_and_placed(load, name, old, new, code, cause):
    text, place = changed(name, old, new)
    found = raised(code, load, text, name).diagnostics[0]
    assert (found.line, found.column) == place
    assert cause in found.message


@pytest.mark.parametrize(("name", "old", "new", "cause"), flat(WARNINGS))
def test_a_reading_on_which_tools_disagree_is_announced(load, name, old, new, cause):
    text, place = changed(name, old, new)
    (found,) = load(text, name).warnings
    assert (found.line, found.column) == place
    assert cause in found.message


def test_maxima_that_matlab_may_take_by_size(load):
    text = text_of("brake-matlab.fis").replace("centroid", "som")
    assert not load(text, "m.fis").warnings
    assert "distance from 0" in load(text.replace("[0 12]", "[-1 12]"), "m.fis").warnings[0].message


def test_rules_that_share_a_weighted_term_are_aggregated_first(load):
    text = text_of("kettle-version-5.fll") + "  rule: if level is high then minutes is long"
    model = load(text, "m.fll")
    assert crisp(model, {"level": 0.25}) == {"minutes": pytest.approx((0.75 + 0.5 * 6) / 1.25)}
    assert "fuzzylite 6 counts each rule" in model.warnings[0].message


def garbled(text, rng):
    spans = [match.span() for match in re.finditer(r"[\w.]+|\S|\n", text)]
    (start, end), (a, b) = rng.sample(spans, 2)
    odd = ["", "-", "1e999", "1e-999", "-inf", "nan", "0", "`", "'", "(", "{0}", "\0", "٣", "any"]
    return rng.choice(
        [text[:start], text[:start] + text[b:], text[:start] + text[a:b] + text[end:]]
        + [text[:start] + rng.choice(odd) + text[end:]] * 2
    )


@pytest.mark.parametrize("name", CASES)
def test_garbled_files_get_a_placed_error(load, name, tries=60):
    rng, refused = random.Random(name), 0
    for _ in range(tries):
        try:
            load(garbled(text_of(name), rng), name)
        except uncertc.ModelError as error:
            assert error.diagnostics
            assert all(found.line and found.column for found in error.diagnostics)
            refused += 1
    assert refused > tries / 2


@pytest.mark.parametrize("name", [name for name in CASES if not name.endswith(".fll")])
def test_a_file_cut_at_any_line_is_refused(load, name):
    """FLL has neither counts nor an end, so a part of one can be whole."""
    lines = text_of(name).rstrip().split("\n")
    for count in range(len(lines)):
        with pytest.raises(uncertc.ModelError):
            load("\n".join(lines[:count]), name)


@pytest.mark.parametrize("folder", ["fll", "fis", "fcl"])
def test_the_corpus(corpus, folder):
    answers = sorted((corpus / folder).glob("*.expected.json"))
    assert answers
    for answer in answers:
        path, known = answer.with_suffix("").with_suffix(""), json.loads(answer.read_text())
        if path.name == "container_crane.fcl":
            assert "'pos_big' is not a term" in str(raised("unknown-name", uncertc.load, path))
            continue
        model, inputs = uncertc.load(path), known["inputs"]
        assert [variable.name for variable in model.runtime.variables] == inputs + known["outputs"]
        for row in known.get("indirect", known).get("rows", []):
            evidence = dict(zip(inputs, row, strict=False))
            for output, value in zip(known["outputs"], row[len(inputs) :], strict=True):
                if value is None:
                    with pytest.raises(uncertc.UncertcError):
                        model.solve(f"crisp(`{output}`)", evidence)
                else:
                    found = model.solve(f"crisp(`{output}`)", evidence).value
                    assert found == pytest.approx(value, abs=1e-3), (path, row)

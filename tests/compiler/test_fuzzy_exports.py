"""FLL and FIS as written: every answer survives, or the writer says what it cannot hold."""

import random

import pytest
from fuzzy_systems import answers, random_cases, random_system, shapes
from support import FIXTURES, example, model, raised

import uncertc

SETS = {"low": {"triangle": [0, 2, 4]}, "high": {"triangle": [6, 8, 10]}}
VALUES = {"low": {"value": 1}, "high": {"value": "2 * a"}}
RAMPS = {"low": {"ramp": [10, 0]}, "high": {"ramp": [0, 10]}}
RULES = ["if a is low then y is low", "if a is high and b is high then y is high"]


def system(rules=RULES, a=(), y=(), z=None, **sections):
    inputs = {
        "a": {"range": [0, 10], "terms": RAMPS} | dict(a),
        "b": {"range": [0, 10], "terms": RAMPS},
    }
    outputs = {"y": {"range": [0, 10], "terms": SETS} | dict(y)}
    outputs |= {} if z is None else {"z": {"range": [0, 10], "terms": SETS} | z}
    return model("fuzzy", inputs=inputs, outputs=outputs, rules=rules, **sections)


@pytest.fixture
def written(tmp_path):
    def written(original, suffix, **options):
        notes = original.convert(path := tmp_path / f"out{suffix}", **options)
        return uncertc.load(path), path.read_text("utf-8"), "\n".join(notes)

    return written


def assert_same_answers(original, copy, seed=0, count=2):
    cases = random_cases(original, seed, count)
    for ours, theirs in zip(answers(original, cases), answers(copy, cases), strict=True):
        respelt = {name.replace(" ", "_"): value for name, value in theirs.items()}
        assert respelt == pytest.approx({n.replace(" ", "_"): v for n, v in ours.items()}, abs=1e-7)


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("suffix", [".fll", ".fis"])
def test_round_trips(written, suffix, seed):
    original = uncertc.load(random_system(seed, wide=suffix == ".fll"))
    assert_same_answers(original, written(original, suffix)[0], seed)


@pytest.mark.parametrize("name", ["greenhouse.fll", "brake-matlab.fis", "dimmer-fuzzylite.fis"])
def test_imported_files_leave_again(written, name):
    original = uncertc.load(FIXTURES / "fuzzy" / name)
    assert_same_answers(original, written(original, ".fll")[0], count=5)


@pytest.mark.parametrize("number", range(len(shapes(random.Random(0), wide=True))))
def test_every_shape_has_a_formula_for_the_hedges_that_fuzzylite_lacks(written, number):
    term = shapes(random.Random(number), wide=True)[number] | {"height": 0.9}
    original = system(
        ["if a is extremely indeed t then y is low"],
        a={"terms": {"t": term}, "outside": "extend"},
        parameters={"p": 2},
    )
    copy, _, notes = written(original, ".fll")
    assert "Terms are added: extremely_indeed_t to a" in notes
    for x in range(-3, 24):  # which meets every knot
        value = original.solve("degree(a is extremely indeed t)", {"a": x / 2}).value
        found = copy.solve("degree(a is extremely_indeed_t)", {"a": x / 2}).value
        assert found == pytest.approx(value, abs=1e-12)


def test_the_text_of_an_fis_file(written):
    rules = ["if a is not very low or b is high then y is high with p", "if b is any then y is low"]
    bell = {"terms": {"low": {"bell": {"centre": 1, "width": 2, "slope": "1/3"}}}}
    original = system(rules, a=bell | {"about": "Speed", "unit": "m/s"}, parameters={"p": 0.5})
    _, text, notes = written(original, ".fis", set={"p": 0.25})
    assert "% Speed (m/s)\n[Input1]\nName='a'\nRange=[0 10]\nNumMFs=1\n" in text
    assert "MF1='low':'gbellmf',[2 0.33333333333333333 1]\n" in text
    assert "MF1='low':'trimf',[-10 0 10]\nMF2='high':'trimf',[0 10 20]\n" in text
    assert text.endswith("[Rules]\n-1.20 2, 2 (0.25) : 2\n0 3, 1 (1) : 1\n")
    for note in ("p = 0.25", "rounded to 17 digits", "MATLAB itself does not have: hedges"):
        assert note in notes


def test_the_text_of_an_fll_file(written):
    rules = ["if not (a is indeed low or b is very very high) then y is high with 0.5"]
    original = system(rules, y={"terms": VALUES, "default": 3}, inference={"or": "probor"})
    text = written(original, ".fll")[1]
    assert "  term: low Constant 1\n  term: high Linear 2 0 0\n" in text
    assert "  defuzzifier: WeightedAverage TakagiSugeno\n  default: 3\n" in text
    assert "  conjunction: AlgebraicProduct\n" in text
    assert "if a is not extremely low and b is not very very high then y is high with 0.5" in text


@pytest.mark.parametrize("suffix", [".fll", ".fis"])
def test_names_and_prose_cannot_break_out(written, suffix):
    odd, prose = "2nd 'x' # [a]: b", "one\n[Rules] # it's\rRuleBlock: \x85fuzzylite"
    entry = {"outside": "extend", "terms": {odd: {"ramp": [0, 4]}, "any": {"ramp": [4, 0]}}}
    outputs = {
        "if": {"about": prose, "terms": {"very": {"value": f"`{odd}` + 1"}, "0": {"value": 0}}}
    }
    rules = [f"if `{odd}` is `{odd}` then `if` is `very`", f"if `{odd}` is any then `if` is 0"]
    original = model(
        "fuzzy", title=prose, about=prose, inputs={odd: entry}, outputs=outputs, rules=rules
    )
    copy, _, notes = written(original, suffix)
    assert list(copy.solve("crisp(*)", {"v2nd_x_a_b": 1}).value.values()) == [0.5]
    assert "Names are changed" in notes


def test_sugeno_hedges_are_roots_in_fis(written):
    rules = ["if a is low then y is somewhat low", "if a is high then y is very high"]
    original = system(rules, y={"terms": VALUES}, inference={"hedged": "strength"})
    copy, text, _ = written(original, ".fis")
    assert "1 0, 1.20 (1) : 1\n2 0, 2.05 (1) : 1" in text
    assert_same_answers(original, copy)


MIXED = ["if a is low or a is high and b is low then y is low"]
CHAINED = [*RULES, "if b is low then y is low", "if y is low then z is low"]
TSUKAMOTO = {"terms": RAMPS, "inference": {"defuzzify": "weighted_average"}}
STEPS = {"points": [[0, 0], [5, 0.25], [10, 1]]}
REFUSED = [
    (".fis", {"y": {"default": 0}}, "`default` of y"),
    (".fis", {"a": {"outside": "clamp"}}, "clamp"),
    (".fis", {"y": TSUKAMOTO}, "Tsukamoto"),
    (".fis", {"rules": CHAINED, "z": {}}, "depends on another"),
    (".fis", {"z": {"terms": VALUES}}, "one defuzzifier"),
    (".fis", {"z": {"inference": {"aggregation": "sum"}}}, "one aggregation"),
    (".fis", {"rule_blocks": [{"inference": {"and": "product"}, "rules": RULES}]}, "conjunction"),
    (".fis", {"rules": MIXED, "inference": {"aggregation": "sum"}}, "mixes `and` with `or`"),
    (".fis", {"rules": MIXED, "y": {"terms": VALUES}}, "mixes `and` with `or`"),
    (".fis", {"rules": ["if a is low and a is high then y is low"]}, "two conditions"),
    (".fis", {"rules": ["if a is indeed low then y is low"]}, "`indeed`"),
    (".fis", {"rules": ["if a is very not low then y is low"]}, "before `not`"),
    (".fis", {"rules": ["if a is somewhat somewhat low then y is low"]}, "tenths"),
    (
        ".fis",
        {"rules": ["if a is low then y is very low"], "inference": {"hedged": "strength"}},
        "`hedged: strength`",
    ),
    (
        ".fis",
        {"rules": RULES * 2, "y": {"terms": VALUES, "inference": {"aggregation": "max"}}},
        "`aggregation` of the Sugeno",
    ),
    (".fis", {"y": {"terms": VALUES | {"low": {"value": "a * b"}}}}, "not linear"),
    (".fis", {"y": {"terms": SETS | {"low": {"arc": [0, 1]}}}}, "`arc`"),
    (".fis", {"y": {"terms": SETS | {"low": STEPS}}}, "not a trapezoid"),
    (".fis", {"y": {"terms": SETS | {"low": {"ramp": [0, 1], "height": 0.5}}}}, "`height`"),
    (".fll", {"y": TSUKAMOTO | {"terms": RAMPS | {"low": STEPS}}}, "Tsukamoto term low"),
    (".fll", {"rules": CHAINED, "z": {}, "inference": {"aggregation": "sum"}}, "cap a sum"),
    (
        ".fll",
        {
            "rules": ["if a is low or not (a is high and b is low) then y is low"],
            "inference": {"and": "product"},
        },
        "De Morgan",
    ),
    (
        ".fll",
        {"rules": ["if a is low then y is extremely low"], "inference": {"hedged": "strength"}},
        "`extremely` on a strength",
    ),
]


@pytest.mark.parametrize(("suffix", "parts", "cause"), REFUSED)
def test_what_a_format_cannot_hold_is_named(tmp_path, suffix, parts, cause):
    assert cause in str(raised("unsupported", system(**parts).convert, tmp_path / f"out{suffix}"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".fll", ".fis"])
def test_only_fuzzy_systems(tmp_path, suffix):
    other = model("network", variables={"A": {"p": 0.5}})
    assert "a network model" in str(raised("unsupported", other.convert, tmp_path / f"a{suffix}"))


def test_each_tsukamoto_rule_gets_a_term_with_a_name_of_its_own(written):
    terms = {"low": {"ramp": [10, 0]}, "LOW_2": {"ramp": [0, 10]}}
    rules = ["if a is low then y is low"] * 3
    original = system(rules, y={"terms": terms}, inference={"defuzzify": "weighted_average"})
    assert "Terms are added: low_3 to y, low_4 to y." in written(original, ".fll")[2]


def test_expansions_have_limits(tmp_path):
    wide = " and ".join(["(a is low or b is low)"] * 40)
    raised("too-large", system([f"if {wide} then y is low"]).convert, tmp_path / "a.fis")
    deep = f"if a is low then y is {'indeed ' * 40}low"
    raised("too-large", system([deep]).convert, tmp_path / "a.fll")


@pytest.mark.parametrize("suffix", [".fll", ".fis"])
def test_a_bundled_example(written, suffix):
    original = example("stopping-distance")
    assert_same_answers(original, written(original, suffix)[0], count=5)

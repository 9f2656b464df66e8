"""`noisy_max` and `equals`. Random networks with both are in test_against_enumeration."""

from fractions import Fraction

import pytest
from judge import flat
from support import assert_fault, at, example, model, network

from uncertc.runtime.discrete.model import independent_numbers

LEVELS = ["none", "mild", "bad"]
METHODS = [{}, {"fractions": True}, {"method": "sample", "samples": 20_000, "seed": 1}]
# With P(Cause) = 1/2 this is (0.9, 0.1, 0) or else (0.9 * 0.5, 0.8 - 0.45, 0.2).
EFFECT = {"causes": {"Cause": [0.5, 0.3, 0.2]}, "leak": [0.9, 0.1, 0]}


def assert_answer(answer, expected):
    errors = flat(answer.stderr) if answer.stderr is not None else {}
    for key, wanted in flat(expected).items():
        slack = 1e-12 + 5 * errors.get(key, 0)
        assert float(flat(answer.value)[key]) == pytest.approx(float(wanted), abs=slack), key


@pytest.fixture(scope="module")
def crowded():
    names = [f"C{i}" for i in range(200)]
    causes = {name: ["rest", "w", 0.1] for name in names}
    effect = {"states": LEVELS, "noisy_max": {"causes": causes, "leak": [0.9, 0.1, 0]}}
    return network({"w": 0.2}, **{name: {"p": 0.01} for name in names}, E=effect)


@pytest.mark.parametrize(
    "options",
    [*METHODS[:2], *({**METHODS[2], "sampler": s} for s in ("rejection", "weighting", "gibbs"))],
)
def test_200_causes(crowded, options):
    none, at_most_mild = 0.9 * 0.997**200, 0.999**200
    mild_with_c0 = 0.9 * 0.999**199 - 0.7 * 0.9 * 0.997**199
    options = options | ({"samples": 2000} if "sampler" in options else {})
    expected = 0.01 * mild_with_c0 / (at_most_mild - none)
    assert_answer(crowded.solve("P(C0 = true)", {"E": "mild"}, **options), expected)


def test_200_causes_forwards_and_in_closed_form(crowded):
    expected = {"none": 0.9 * 0.997**200, "bad": 1 - 0.999**200}
    assert_answer(crowded.solve("P(E)", sampler="forward", **METHODS[2]), expected)
    answer = crowded.solve("P(C0 = true)", {"E": "none"}, method="symbolic")
    assert at(answer, w="2/5") == Fraction(1, 199)  # 0.01 * 0.5, against 0.99


def test_the_lowest_state_unties_the_causes_and_has_a_plan_of_its_own(crowded):
    best = crowded.solve("MAP(*)", {"E": "none"}).value
    assert best["p"] == pytest.approx((0.99 / 0.997) ** 200)
    assert crowded.solve("P(C0 = true)", {"E": "none"}).value == pytest.approx(0.007 / 0.997)
    bad = 0.01 * (1 - 0.9 * 0.999**199) / (1 - 0.999**200)
    assert crowded.solve("P(C0 = true)", {"E": "bad"}).value == pytest.approx(bad)


@pytest.mark.parametrize("options", [*METHODS, {"method": "symbolic"}])
def test_in_a_decision(options):
    diagram = model(
        "network",
        variables={
            "Cause": {"given": ["D"], "equals": {"risk": True, "avoid": False}},
            "E": {"states": LEVELS, "noisy_max": EFFECT},
        },
        decisions={"D": {"options": ["risk", "avoid"]}},
        utilities={"U": {"given": ["E"], "table": [10, 0, -10]}},
    )
    assert_answer(diagram.solve("EU(D)", **options), {"risk": 2.5, "avoid": 9})


@pytest.mark.parametrize("options", [*METHODS, {"method": "symbolic"}])
def test_in_a_sequence(options):
    worst = {"previous.E = mild": {"mild": 1}, "previous.E = bad": {"bad": 1}}
    process = model(
        "temporal",
        variables={
            "Cause": {"p": 0.5},
            "E": {
                "states": LEVELS,
                "noisy_max": {"causes": EFFECT["causes"] | worst},
                "first": {"noisy_max": EFFECT},
            },
            "Alert": {
                "given": ["previous.E"],
                "equals": [False, False, True],
                "first": {"equals": False},
            },
        },
        evidence={"Alert": [False, False]},
    )
    # E was none or mild, as 0.675 to 0.225; the cause then adds (0.75, 0.15, 0.1).
    expected = {"none": 0.75 * 0.75, "mild": 0.9 - 0.75 * 0.75, "bad": 0.1}
    assert_answer(process.solve("P(E@2)", **options), expected)
    answer = process.solve("filter(E)", **options)
    for state, wanted in expected.items():
        slack = 1e-12 + (5 * answer.stderr[1][state] if answer.stderr else 0)
        assert float(answer.value[1][state]) == pytest.approx(wanted, abs=slack)


HEAD = "uncertc: 1\nkind: network\nvariables:\n  A: {p: 0.5}\n  X:\n"
GRADED = "    states: [lo, hi, top]\n"


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("    »noisy_max: {causes: {A: 0.5}}", "bad-distribution", "from the lowest up"),
        (GRADED + "    noisy_max: {causes: {A: »0.5}}", "not-boolean", "Row 'A' of X"),
        (GRADED + "    noisy_max: {causes: {A: »[0.5, 0.5]}}", "row-length", "2 numbers for 3"),
        (GRADED + "    noisy_max: {causes: {»B: {hi: 1}}}", "unknown-name", "'B'"),
        (
            GRADED + "    noisy_max: {causes: {A: {hi: 1}}, leak: »{hi: 0.1}}",
            "row-sum",
            "The leak of X sums to 0.1",
        ),
        (GRADED + "    equals: »tops", "unknown-name", "Did you mean 'top'"),
        (GRADED + "    »equals: [lo, hi]", "bad-distribution", "`given`, or a single state"),
        (GRADED + "    given: [A]\n    »equals: lo", "bad-distribution", "for each case"),
        (GRADED + "    given: [A]\n    »equals: {true: lo}", "missing-row", "'false'"),
        (GRADED + "    given: [A]\n    »equals: []", "row-length", "needs 2"),
        (GRADED + "    given: [A]\n    equals: [lo, »[0, 1, 0]]", "wrong-type", "One state of X"),
    ],
)
def test_faults(load, text, code, cause):
    assert_fault(load, HEAD + text, code, cause)


def test_independent_numbers():
    def count(loaded):
        return independent_numbers(loaded.compiled.solver.model)

    cause = {"Cause": {"p": 0.5}}
    assert count(example("alarm")) == 10
    for entry, own in [
        ({"states": LEVELS, "given": ["Cause"], "table": {"else": [1, 0, 0]}}, 4),
        ({"states": LEVELS, "noisy_max": EFFECT}, 4),
        ({"states": LEVELS, "noisy_max": EFFECT | {"leak": [1, 0, 0]}}, 2),
        ({"noisy_or": {"causes": {"Cause": 0.5}, "leak": 0.1}}, 2),
        ({"noisy_or": {"causes": {"Cause": 0.5}}}, 1),
        ({"is": "not Cause"}, 0),
        ({"given": ["Cause"], "equals": [False, True]}, 0),
        ({"given": ["Cause"], "normal": [{"mean": 0, "sd": 1}, {"mean": 1, "sd": 1}]}, 4),
    ]:
        assert count(network(**cause, X=entry)) == 1 + own
    choice = {"decisions": {"D": {"options": LEVELS}}, "utilities": {"U": {"table": 3}}}
    assert count(model("network", variables=cause, **choice)) == 1
    assert count(model("joint", variables={"X": {"states": LEVELS}}, table=[0.2, 0.3, 0.5])) == 2

"""`Model.score` where each row is a step."""

import math
import random

import numpy as np
import pytest
from rows import counting
from support import example, raised

SEQUENCES = {
    "umbrella": ({"Umbrella": [True, False, None]}, "Rain", ["true", "false"]),
    "maintenance": (
        {"Vibration": [2, 3.5, "13/2", None], "Action": ["run", "repair"]},
        "Pump",
        ["good", "worn", "failing"],
    ),
    "cart": ({"gps": [11, 0, "1/3", None], "push": [10, -2.5]}, "position", ["mean", "variance"]),
}


@pytest.mark.parametrize("name", SEQUENCES)
@pytest.mark.parametrize("numbered", [False, True])
def test_each_sequence_is_what_solve_gives(name, numbered):
    subject, rng, (cells, target, keys) = example(name), random.Random(1), SEQUENCES[name]
    cases = {column: rng.choices(choices, k=20) for column, choices in cells.items()}
    ids = rng.choices("abc", k=20)
    rows = {each: [row for row in range(20) if ids[row] == each] for each in "abc"}
    steps = [0] * 20
    for own in rows.values():
        rng.shuffle(own) if numbered else None
        for step, row in enumerate(own, 1):
            steps[row] = step
    smooth, ahead = f"smooth({target})", f"predict({target}, 1)"
    table = {"ID": ids, **cases} | ({"step": steps} if numbered else {})
    scored = subject.score(table, [smooth, ahead, "loglik()"])
    assert scored["ID"].tolist() == ids
    for own in rows.values():
        log = {column: [cases[column][row] for row in own] for column in cases}
        for key in keys:
            expected = [step[key] for step in subject.solve(smooth, log).value]
            assert scored[f"{smooth} {key}"][own] == pytest.approx(expected)
            last = subject.solve(ahead, log).value[0][key]
            assert scored[f"{ahead} +1 {key}"][own] == pytest.approx([last] * len(own))
        assert scored["loglik()"][own] == pytest.approx(
            [subject.solve("loglik()", log).value] * len(own)
        )


def test_bad_rows_of_sequences():
    cases = {
        "office": [1, 1, 1, None, 2, 2, 2, 2, 2],
        "step": [1, 2, 3, 1, 3, 3, 0, 1, 2],
        "Umbrella": [1, "x", 1, 1, 1, 0, 1, 1, None],
        "stay": [None, None, None, None, 0.5, None, None, "1/2", 0.6],
    }
    scored = example("umbrella").score(cases, ["filter(Rain)", "MAP(*)"], id="office")
    after_a_gap = 0.5 + (9 / 11 - 0.5) * 0.4**2
    third = 0.9 * after_a_gap / (0.9 * after_a_gap + 0.2 * (1 - after_a_gap))
    nan = np.nan
    expected = [9 / 11, nan, third, nan, 9 / 11, nan, nan, 9 / 11, nan]
    np.testing.assert_allclose(scored["filter(Rain) true"], expected)
    assert scored["MAP(*) states Rain"][:3].tolist() == ["true", None, "true"]
    causes = [None, "'x'", None, "no id", None, "same step", "no step 0", None, "0.6 here"]
    for cause, reason in zip(causes, scored["error"], strict=True):
        assert reason is None if cause is None else cause in reason


def test_vectors_and_earlier_inputs():
    cases = {"gps": [11, 19], "previous.push": [None, 10]}
    scored = example("cart").score(cases, "filter(*)")
    assert scored["filter(*) mean position"] == pytest.approx([32 / 3, 157 / 8])
    assert scored["filter(*) covariance position position"] == pytest.approx([2 / 3, 5 / 8])
    raised("bad-table", example("cart").score, cases | {"push": [1, 1]})
    raised("bad-option", example("cart").score, cases, id="nothing")


@pytest.mark.parametrize("in_cells", [False, True])
def test_a_likelihood_keeps_its_bounds_in_each_sequence(in_cells):
    soft = {"likelihood": {"true": "stay - 0.5", "false": 1}}
    cases = {"id": [1, 2], "stay": [0.2, 1]}
    cases |= {"Rain": [soft, soft]} if in_cells else {"Umbrella": [None, None]}
    evidence = {"Umbrella": None} if in_cells else {"Rain": [soft]}
    scored = example("umbrella").score(cases, "filter(Rain)", evidence)
    assert scored["filter(Rain) true"] == pytest.approx([math.nan, 1 / 3], nan_ok=True)
    assert "-0.3 when stay = 0.2" in scored["error"][0] and scored["error"][1] is None


def test_equal_sequences_are_solved_once_and_others_are_not_taken_for_them():
    """With stay = 1/2 the days are independent, and without the gap they would be a day closer."""
    umbrella, seen = example("umbrella"), [True, True, True, True, True, None, True, True, True]
    cases = {"id": list("aabbcccdd"), "Umbrella": seen, "stay": [None] * 8 + [0.5]}
    with counting(umbrella) as solved:
        scored = umbrella.score(cases, "filter(Rain)")["filter(Rain) true"]
    later = 0.5 + (9 / 11 - 0.5) * 0.4**2
    after_a_gap = 0.9 * later / (0.9 * later + 0.2 * (1 - later))
    assert scored[[1, 3, 6, 8]] == pytest.approx([621 / 703, 621 / 703, after_a_gap, 9 / 11])
    assert len(solved) == 3

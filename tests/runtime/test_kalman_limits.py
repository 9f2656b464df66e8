"""Large and long Kalman filters."""

import numpy as np
import pytest
from support import model, raised

from uncertc.runtime.kalman import covariances, exact


def system(noise, prior=1, observation=None):
    size = len(noise)
    return model(
        "kalman",
        state=[f"x{i}" for i in range(size)],
        sensors=["y"],
        first={"mean": [0] * size, "covariance": [prior] * size},
        transition={"matrix": [1] * size, "noise": noise},
        observation={"matrix": [observation or [1] + [0] * (size - 1)], "noise": [1]},
    )


def test_a_large_covariance_is_checked_without_long_rationals(monkeypatch):
    kinds, eliminated = set(), covariances._eliminated

    def watched(matrix, *rest):
        kinds.update([type(matrix[0, 0]).__name__] * (len(matrix) > 1))
        return eliminated(matrix, *rest)

    monkeypatch.setattr(covariances, "_eliminated", watched)
    for rank in (40, 5):  # the second is singular but for its rounding
        root = np.random.default_rng(rank).normal(size=(20, rank))
        value = system((root @ root.T).tolist()).solve("predict(*, 2)").value
        assert value.arrays["covariance"][1] == pytest.approx(np.eye(20) + root @ root.T)
    assert kinds == {"Decimal"}


@pytest.mark.parametrize("excess", ["0", "1e-60", "1e-20"])
def test_a_large_covariance_on_the_edge_is_still_judged_exactly(excess):
    noise = np.ones((14, 14), object)
    noise[0, 1] = noise[1, 0] = f"1 + {excess}"
    if excess == "0":
        assert system(noise.tolist()).solve("predict(x3, 2)").value[1]["variance"] == 2
    else:
        assert "first 2 rows" in str(raised("bad-matrix", system, noise.tolist()))


@pytest.mark.parametrize("query", ["smooth(*)", "filter(*)", "predict(*, 9)"])
def test_short_strides_change_nothing(query, monkeypatch):
    readings = np.random.default_rng(0).normal(size=150)
    readings[[3, 90, 91]] = np.nan
    walk, found = system([[1, 0.5], [0.5, 1]], observation=[1, 2]), []
    monkeypatch.setattr(exact, "STRIDE_WORK", 0)
    for worth in (0, np.inf):
        monkeypatch.setattr(exact, "WORTH_CALLING", worth)
        monkeypatch.setattr(exact, "WORTH_IMPORTING", worth)
        found.append(walk.solve(query, {"y": readings}).value.arrays)
    for key in ("mean", "covariance"):
        assert found[0][key] == pytest.approx(found[1][key], abs=1e-10)


def test_hours_of_decimals_are_refused_early(monkeypatch):
    monkeypatch.setattr(exact, "SETTLING_STEPS", 0)
    monkeypatch.setattr(exact, "UNROLLED_STEPS", np.inf)  # which would compile once more
    only_a_sum = system([1] * 20, prior="1e18", observation=[1] * 20)
    error = raised("too-large", only_a_sum.solve, "loglik()", {"y": np.ones(2_000_000)})
    assert "minutes, and the limit is 60" in str(error)
    tracker = only_a_sum.track("predict(x0, 100000000)")
    raised("too-large", tracker.step, {"y": 1})


def test_fractions_that_will_grow_too_long_are_refused_early():
    walk = system(["1/7", "1/11", "1/13", "1/17"], observation=["1/3", 2, "1/5", 1])
    error = raised("too-large", walk.solve, "loglik()", {"y": [1] * 2000}, fractions=True)
    assert "would take over 2,000,000 operations" in str(error)

"""Long, wide and many-stated sequences: answered in proportion, or refused at once."""

import math
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from support import example, model, raised

from uncertc.runtime.temporal import pinned
from uncertc.runtime.temporal.inference import Inference


def ring(size):
    """It starts at s0, and moves one on with the chance 1/4."""
    names = [f"s{i}" for i in range(size)]
    moves = {name: {name: 0.75, names[(i + 1) % size]: 0.25} for i, name in enumerate(names)}
    x = {"states": names, "first": {"p": {"s0": 1}}, "given": ["previous.X"], "table": moves}
    return model("temporal", variables={"X": x, "Y": {"is": "X = s1"}})


def coupled(count):
    variables = {
        f"X{i}": {
            "first": {"p": 0.5},
            "given": [f"previous.X{i}", f"previous.X{(i - 1) % count}"],
            "table": [0.9, 0.5, 0.4, 0.1],
        }
        for i in range(count)
    }
    return model("temporal", variables=variables, evidence={"X0": [None] * 3})


@pytest.mark.parametrize("query", ["filter(*)", "smooth(*)", "MAP(*)", "P(X1@2)"])
def test_a_belief_beyond_the_memory_is_refused_before_it_is_planned(query):
    error = raised("too-large", coupled(22).solve, query, memory=10**7)
    assert "4,194,304 joint states" in str(error)
    assert "10 MB, which is what --memory allows" in str(error)


@pytest.mark.parametrize("query", ["filter(X)", "MAP(*)", "stationary(X)"])
def test_a_step_beyond_the_memory_is_refused(query):
    error = raised("too-large", ring(100).solve, query, {"Y": [False] * 50}, memory=60_000)
    assert "plan" in str(error)


def test_hours_of_steps_are_refused_at_once():
    for size in (500, 600):  # as one chain, and by plans
        error = raised("too-large", ring(size).solve, "P(X@50000000 = s1)")
        assert "minutes, and the limit is 60" in str(error)


def test_one_target_of_many_states_takes_one_smoothing(monkeypatch):
    passes, last = [], Inference.last
    monkeypatch.setattr(Inference, "last", lambda *a, **k: passes.append(1) or last(*a, **k))
    value = ring(200).solve("P(X@11)").value
    expected = [math.comb(10, k) * 0.25**k * 0.75 ** (10 - k) for k in range(11)]
    assert list(value.values()) == pytest.approx(expected + [0] * 189)
    assert len(passes) <= 3


def test_a_target_is_pinned_if_there_is_no_room_to_smooth():
    value = ring(4).solve("P(X@2)", {"Y": [False, None] + [None] * 6000}, memory=10**5).value
    assert list(value.values()) == pytest.approx([0.75, 0.25, 0, 0])


def test_a_log_likelihood_too_large_to_have_any_decimals():
    hidden = {"first": {"p": 0.5}, "given": ["previous.H"], "table": [0.9, 0.1]}
    sensor = {"given": ["H"], "normal": {"mean": 0, "sd": 1}}
    process = model("temporal", variables={"H": hidden, "X": sensor})
    for x in np.linspace(9e6, 9.9e6, 12):
        value = process.solve("loglik()", {"X": np.full(400_000, x)}).value
        assert value == pytest.approx(-200_000 * x * x)


@pytest.mark.parametrize("query", ["P(Y@2, X@4, Y@5 | X@6 != s2)", "P(X@3, X@4 | X@3 != s0)"])
def test_a_smoothed_target_keeps_its_place(query):
    found, exact = (ring(5).solve(query, fractions=each).numeric() for each in (False, True))
    assert list(found) == list(exact)
    assert found == pytest.approx(exact)


def test_too_many_passes_are_refused_before_the_first(monkeypatch):
    monkeypatch.setattr(Inference, "last", None)
    monkeypatch.setattr(pinned.limits, "PINNED_PASSES", 100)
    steps = [f"Y@{t}" for t in range(1, 20)]
    never = " and ".join(f"({a} or not {a})" for a in steps) + " and not (Y@20 or not Y@20)"
    for query in (", ".join(steps), never):
        assert "passes" in str(raised("too-large", ring(2).solve, f"P({query})"))


def test_a_sum_that_ties_all_steps_together_is_refused_from_the_first_few(monkeypatch):
    monkeypatch.setattr(pinned.limits, "UNROLLED_VARIABLES", 1000)
    error = raised("too-large", coupled(2).solve, "MAP(X1)", {"X0": [None] * 10_000})
    assert "plan" in str(error)


def test_a_forward_pass_keeps_no_steps():
    process, seen = ring(32), np.zeros(60_000, bool)
    process.solve("loglik()", {"Y": seen[:5000]})
    tracemalloc.start()
    value = process.solve("loglik()", {"Y": seen}).value
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == pytest.approx(59_999 * math.log(0.75))
    assert peak < 8 * 32 * len(seen) / 4


@pytest.mark.parametrize(
    ("name", "sensor", "parameter"), [("umbrella", "Umbrella", "stay"), ("cart", "gps", "r")]
)
def test_threads_share_a_model_and_it_pickles_after_use(name, sensor, parameter):
    jobs, shared = list(product((0.3, 0.6), ("smooth(*)", "loglik()"), (3, 50))) * 2, example(name)

    def solve(process, value, query, steps):
        evidence = {sensor: [1, 0, None] * steps} | ({"push": [1] * 150} if name == "cart" else {})
        return process.solve(query, evidence, set={parameter: value}).value

    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda job: solve(shared, *job), jobs))
    copy = pickle.loads(pickle.dumps(shared))
    assert together == [solve(copy, *job) for job in jobs]

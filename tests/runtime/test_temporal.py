"""Temporal models, against every history of the unrolled network."""

import math
import statistics
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from support import example, model, raised
from temporal_twin import RandomProcess

from uncertc.runtime.answers import numbers_in
from uncertc.runtime.temporal import flat, passes


@pytest.fixture(params=["plans", "kernels", "blocks"])
def engine(request, monkeypatch):
    """Each way of running the exact method, whatever the length."""
    worth = math.inf if request.param == "plans" else 1
    if request.param == "blocks":
        monkeypatch.setattr(passes, "BLOCK_CELLS", 8)
    monkeypatch.setattr(flat, "pays", lambda count, _: count >= worth)


@cache
def case(seed, parametric=False):
    twin = RandomProcess(seed, parametric=parametric)
    return twin, model("temporal", **twin.document), twin.answers()


def listed(value):
    if isinstance(value, dict):
        return [x for item in value.values() for x in listed(item)]
    return [float(value)] if np.isscalar(value) else [x for item in value for x in listed(item)]


@pytest.mark.parametrize("seed", range(40))
def test_against_every_history(seed, engine):
    twin, process, expected = case(seed)
    if expected is None:
        step = next(t for t in (1, 2, 3) if not twin.histories(t, t))
        for options in ({}, {"fractions": True}, {"samples": 1000}):
            for query in ("smooth(*)", "MAP(*)", "P(A@1)"):
                assert f"step {step}." in str(
                    raised("impossible-evidence", process.solve, query, **options)
                )
        return
    for query, value in expected.items():
        assert listed(process.solve(query).value) == pytest.approx(listed(value), abs=1e-12), query
    best = process.solve("MAP(*)").value
    histories = twin.histories(3, 3, kept=list(best["states"]))
    path = tuple(zip(*best["states"].values(), strict=True))
    assert histories[path] == pytest.approx(max(histories.values()), rel=1e-12)
    assert best["logp"] == pytest.approx(math.log(histories[path] / histories.total()), abs=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_symbolic_answers_hold_at_another_point(seed):
    twin, process, declared = case(seed, True)
    if declared:
        for query, value in twin.answers(p=Fraction(4, 5)).items():
            found = process.solve(query, method="symbolic").function()(p=0.8)
            assert listed(found) == pytest.approx(listed(value), abs=1e-9), query


def test_sampled_errors_are_honest():
    scores = []
    for seed in range(40):
        _, process, expected = case(seed)
        for query, value in (expected or {}).items():
            answer = process.solve(query, samples=16_000, seed=seed)
            for found, error, truth in zip(
                *map(listed, (answer.value, answer.stderr, value)), strict=True
            ):
                assert abs(found - truth) <= 5 * error + 1e-12, (seed, query)
                scores += [(found - truth) / error] if error > 3e-4 else []
    assert 0.85 < statistics.pstdev(scores) < 1.2


def chain(stay, first=0.5, **evidence):
    variables = {
        "X": {
            "first": {"p": first},
            "given": ["previous.X"],
            "table": {"true": stay, "false": f"1 - {stay}"},
        },
        "Y": {"given": ["X"], "table": {"true": 0.9, "false": 0.1}},
        "R": {
            "given": ["X"],
            "normal": {"true": {"mean": 1, "sd": 1}, "false": {"mean": 0, "sd": 1}},
        },
    }
    return model("temporal", variables=variables, evidence=evidence)


def test_a_state_too_faint_for_doubles_comes_back(engine):
    fixed = chain(1, Y=[True] * 400 + [False] * 400)
    assert fixed.solve("filter(X)").value[-1]["true"] == pytest.approx(0.5, abs=1e-10)
    assert fixed.solve("smooth(X)").value[399]["true"] == pytest.approx(0.5, abs=1e-10)
    assert fixed.solve("loglik()").value == pytest.approx(400 * math.log(0.09), rel=1e-13)
    assert fixed.solve("P(X@400 = true)").value == pytest.approx(0.5, abs=1e-10)
    assert fixed.solve("MAP(X)").value == {
        "states": {"X": ["true"] * 800},
        "logp": pytest.approx(math.log(0.5)),
    }


@pytest.mark.parametrize("far", [50, 5000])
def test_readings_far_out_are_not_impossible(engine, far):
    """The odds of a reading x are e^(x - 1/2)."""
    fixed = chain(1, R=[far, 1 - far + math.log(3)])
    assert fixed.solve("smooth(X)").value[0]["true"] == pytest.approx(0.75, abs=1e-8)
    certain = chain(1, first=0, R=[far])
    assert certain.solve("loglik()").value == pytest.approx(
        -(far**2) / 2 - math.log(2 * math.pi) / 2
    )


def test_particles_find_a_rare_state_that_evidence_builds_up():
    answer = chain(1, first="1e-9", Y=[True] * 10).solve("smooth(X)", method="sample", seed=0)
    truth = 9**10 / (9**10 + 1e9 - 1)
    assert abs(answer.value[0]["true"] - truth) < 4 * answer.stderr[0]["true"] < 0.05


def test_kernels_agree_with_plans_on_a_long_sequence(monkeypatch):
    twin = RandomProcess(7, steps=150)
    twin.evidence |= {"B": [], "R": np.random.default_rng(0).normal(1, 2, 150)}
    twin.evidence["S"] = [None] * 150
    process, found = model("temporal", **twin.document), []
    for pays in (True, False):
        monkeypatch.setattr(flat, "pays", lambda *_, pays=pays: pays)
        found.append(
            [process.solve(q).value for q in ("smooth(*)", "predict(*, 2)", "EU(U)", "loglik()")]
        )
    assert listed(found[0]) == pytest.approx(listed(found[1]), abs=1e-11)


def test_many_state_variables_cost_only_their_plan():
    """Fourteen coupled Booleans would make a matrix of 2^28 cells."""
    table = {"true, true": 0.9, "false, false": 0.1, "else": 0.5}
    variables = {
        f"X{i}": {
            "first": {"p": 0.5},
            "given": [f"previous.X{i}", f"previous.X{(i - 1) % 14}"],
            "table": table,
        }
        for i in range(13)
    }
    variables["X13"] = {
        "first": {"p": 0.5},
        "given": ["previous.X13"],
        "table": {"true": 0.9, "false": 0.1},
    }
    value = (
        model("temporal", variables=variables).solve("smooth(*)", {"X13": [True, None, None]}).value
    )
    assert value["X13"][2]["true"] == pytest.approx(0.82)
    assert value["X0"][1]["true"] == pytest.approx(0.7)


def markov(*rows, **sections):
    states = list("abcd"[: len(rows)])
    x = {"states": states, "first": {"p": {"a": 1}}, "given": ["previous.X"], "table": list(rows)}
    return model("temporal", variables={"X": x}, **sections)


@pytest.mark.parametrize(
    "options", [{}, {"fractions": True}, {"method": "sample", "seed": 0}], ids=str
)
def test_the_long_run(options):
    chains = [
        (markov([0, 1], [1, 0]), [0.5, 0.5]),
        (markov([0.5, 0.5, 0], [0, 0.7, 0.3], [0, 0.1, 0.9]), [0, 0.25, 0.75]),
        (markov(["1 - 1e-30", "1e-30"], ["3e-30", "1 - 3e-30"]), [0.75, 0.25]),
    ]
    for process, expected in chains:
        answer = process.solve("stationary(X)", **options)
        slack = 4 * max(numbers_in(answer.stderr), default=0)
        assert listed(answer.numeric()) == pytest.approx(expected, abs=slack + 1e-14)
    raised(
        "no-stationary",
        markov([0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]).solve,
        "stationary(X)",
        **options,
    )


def test_the_long_run_says_where_it_is_unique():
    answer = example("umbrella").solve("stationary(Umbrella)", method="symbolic")
    assert (answer.value["true"], str(answer.valid_when)) == (Fraction(11, 20), "[stay < 1]")


def test_a_chain_without_evidence(engine):
    process = markov([0.5, 0.5], [0, 1])
    assert process.solve("filter(X)").value == []
    assert process.solve("predict(X, 3)").value.arrays["a"] == pytest.approx([1, 0.5, 0.25])
    assert process.solve("P(X@2, X@3)").value == pytest.approx(
        {"a, a": 0.25, "a, b": 0.25, "b, a": 0, "b, b": 0.5}
    )
    assert process.solve("P(X@2 = a | X@3 = b)", {"X": ["a"]}).value == pytest.approx(1 / 3)
    assert process.solve("loglik()").value == 0
    assert process.solve("MAP(*)").value == {"states": {"X": []}, "logp": 0}


def test_a_missing_input_is_an_error_only_where_it_is_needed(engine):
    x = {"first": {"p": 0.5}, "given": ["previous.U"], "table": {"true": 0.9, "false": 0.2}}
    process = model("temporal", variables={"X": x}, inputs={"U": {}}, evidence={"X": [None] * 3})
    assert process.solve("filter(X)", {"U": [1, 0]}).value[2]["true"] == pytest.approx(0.2)
    for query, inputs, step in (("filter(X)", [1, None, 1], 2), ("predict(X, 1)", [1, 0], 3)):
        for method in ("exact", "symbolic", "sample"):
            error = raised("missing-input", process.solve, query, {"U": inputs}, method=method)
            assert f"U is needed at step {step}" in str(error)
    raised("missing-input", process.solve, "stationary(X)")


def test_cuts_bin_numbers_and_still_take_states():
    level = {"states": ["low", "mid", "high"], "cuts": [2, 4], "p": [0.5, 0.3, 0.2]}
    process = model("temporal", variables={"L": level})
    for column in ([1.9, 2, 4, None], np.array([1.9, 2, 4, np.nan]), ["low", "2", 1e9, None]):
        found = [max(row, key=row.get) for row in process.solve("filter(L)", {"L": column}).value]
        assert found == ["low", "mid", "high", "low"]


def test_the_best_path_of_a_long_sequence(monkeypatch):
    """By kernel, by plans, and in the unrolled network. The table is symmetric, so paths tie."""
    seen = np.random.default_rng(0).choice([True, False, None], 60).tolist()
    process, found = chain(0.9, Y=seen), []
    for pays in (True, False):
        monkeypatch.setattr(flat, "pays", lambda *_, pays=pays: pays)
        found.append(process.solve("MAP(X)").value)
    slow = process.solve("MAP(X)", fractions=True).numeric()
    assert found == [{"states": slow["states"], "logp": pytest.approx(slow["logp"])}] * 2
    long = process.solve("MAP(X)", {"Y": [True] * 1000}).value["states"]["X"]
    assert (long == ["true"] * 1000, long[-1], long[:2]) == (True, "true", ["true", "true"])


def test_a_sensor_with_only_gaps_changes_nothing(engine):
    walk = {"first": {"p": 0.5}, "given": ["previous.H"], "table": [0.9, 0.2]}
    variables = {"H": walk, "Idle": {"is": "H"}, **{name: {"p": 0.5} for name in "ABC"}}
    evidence = {"Idle": [None] * 3, **{name: [True, None, True] for name in "ABC"}}
    process = model("temporal", variables=variables, evidence=evidence)
    assert process.solve("loglik()").value == pytest.approx(6 * math.log(0.5))


@pytest.mark.parametrize("count", [6, 20])
def test_particles_reach_many_rare_faults_at_once_or_refuse(count):
    fault = {"first": {"p": 0.01}, "table": [1, 0.01]}
    variables = {f"F{i}": {**fault, "given": [f"previous.F{i}"]} for i in range(count)}
    variables["G"] = {"is": " and ".join(variables)}
    variables["S"] = {"given": ["G"], "normal": [{"mean": 20, "sd": 1}, {"mean": 0, "sd": 1}]}
    process = model("temporal", variables=variables, evidence={"S": [20]})
    if count == 20:
        raised("sampler-refused", process.solve, "filter(G)", method="sample", seed=0)
    else:
        assert process.solve("filter(G)", samples=10**6, seed=0).value[0]["true"] > 0.999

"""Baum-Welch, against sums over paths and the likelihoods that `solve` gives."""

import math
from itertools import product

import numpy as np
import pytest
from fitted import columns_of, document_of, never_falls, normal_sensor
from support import child, model, raised
from temporal_twin import RandomProcess

from uncertc.runtime.fitting import expectation
from uncertc.runtime.temporal import passes


@pytest.fixture(params=["step by step", "as one chain", "in blocks"])
def way(request, monkeypatch):
    steps = math.inf if request.param == "step by step" else 2
    for name in ("STEPS_WORTH_FLATTENING", "MOVES_WORTH_FLATTENING"):
        monkeypatch.setattr(expectation, name, steps)
    if request.param == "in blocks":
        monkeypatch.setattr(passes, "BLOCK_CELLS", 24)


def sequences_of(twin, lengths, gaps):
    """Samples of a RandomProcess, with A hidden and B and G seldom seen."""
    rng, rows = twin.rng, []
    for number, length in enumerate(lengths):
        last = {}
        for t in range(length):
            world = {f"previous.{name}": state for name, state in last.items()}
            world["U"] = rng.choice(twin.states["U"])
            for name, chance in (twin.later if t else twin.first).items():
                weights = [chance(world | {name: s}, 0.3) for s in twin.states[name]]
                world[name] = rng.choices(twin.states[name], list(map(float, weights)))[0]
            last = {name: world[name] for name in "ABGSU"}
            row = {"id": number, "U": world["U"], "R": rng.gauss(*twin.normals[world["B"]])}
            row |= {n: world[n] if rng.random() > p else None for n, p in gaps.items()}
            rows.append(row)
    return rows


def sequence_loglik(fitted, rows):
    total = 0
    for number in {row["id"] for row in rows}:
        own = columns_of([row for row in rows if row["id"] == number])
        total += fitted.solve("loglik()", {k: v for k, v in own.items() if k != "id"}).value
    return total


@pytest.mark.parametrize("seed", range(8))
def test_baum_welch_never_lowers_its_objective(seed, way):
    twin = RandomProcess(seed, parametric=seed % 2)
    start = model("temporal", **{k: v for k, v in twin.document.items() if k != "evidence"})
    rows = sequences_of(twin, [1, 5, 3, 7], {"S": 0.2 * (seed % 3), "B": 0.8, "G": 0.8})
    fit = start.fit(columns_of(rows), prior=seed % 2, iterations=6, tolerance=0, restarts=0)
    assert (fit.method, fit.rows, fit.sequences) == ("em", 16, 4)
    assert never_falls(fit.objectives)
    assert fit.loglik == pytest.approx(sequence_loglik(fit.model, rows), abs=1e-6)
    if not seed % 2:
        assert fit.objectives[0] == pytest.approx(sequence_loglik(start, rows), abs=1e-9)


@pytest.mark.parametrize("seed", range(20, 26))
def test_one_chain_gives_what_the_steps_give(seed, monkeypatch):
    twin, fits = RandomProcess(seed), []
    start = model("temporal", **{k: v for k, v in twin.document.items() if k != "evidence"})
    rows = columns_of(sequences_of(twin, [6, 1, 4], {"S": 0.4, "B": 0.8}))
    rows["R"][-2:] = rows["S"][-2:] = None, None
    for steps in (2, math.inf):
        for name in ("STEPS_WORTH_FLATTENING", "MOVES_WORTH_FLATTENING"):
            monkeypatch.setattr(expectation, name, steps)
        fits.append(start.fit(rows, iterations=3, restarts=0))
    assert fits[0].objectives == pytest.approx(fits[1].objectives, abs=1e-9)


def hmm(first, moves, sensor):
    states = [f"s{i}" for i in range(len(first))]
    hidden = {"states": states, "first": {"p": first}, "given": ["previous.H"], "table": moves}
    return model("temporal", variables={"H": hidden, "X": {"given": ["H"], **sensor}})


def numbers_of(fit):
    variables = document_of(fit)["variables"]
    normals = [[entry["mean"], entry["sd"]] for entry in variables["X"].get("normal", ())]
    parts = (
        variables["H"]["first"]["p"],
        variables["H"]["table"],
        normals or variables["X"]["table"],
    )
    return [np.array(part, float) for part in parts]


@pytest.mark.parametrize("seed", range(4))
def test_one_iteration_of_baum_welch_is_the_sum_over_paths(seed, way):
    rng = np.random.default_rng(seed)
    first, moves = rng.dirichlet([1] * 3), rng.dirichlet([1] * 3, 3)
    means, sds = rng.normal(size=3), rng.uniform(0.5, 2, 3)
    readings = [rng.normal(size=length) for length in (4, 1, 5)]
    readings[2][1] = np.nan
    starts, pairs, sums = np.zeros(3), np.zeros((3, 3)), np.zeros((3, 3))
    for own in readings:
        paths = np.array(list(product(range(3), repeat=len(own))))
        densities = np.exp(-(((own - means[paths]) / sds[paths]) ** 2) / 2) / sds[paths]
        weights = first[paths[:, 0]] * moves[paths[:, :-1], paths[:, 1:]].prod(axis=1)
        weights *= np.nanprod(densities, axis=1)
        for path, weight in zip(paths, weights / weights.sum(), strict=True):
            starts[path[0]] += weight
            np.add.at(pairs, (path[:-1], path[1:]), weight)
            for state, x in zip(path, own, strict=True):
                sums[state] += 0 if np.isnan(x) else weight * np.array([1, x, x * x])
    data = {"id": np.repeat([7, 8, 9], [4, 1, 5]), "X": np.concatenate(readings)}
    fit = hmm(first, moves, normal_sensor(means, sds)).fit(data, prior=2, iterations=1, restarts=0)
    found, centres = numbers_of(fit), sums[:, 1] / sums[:, 0]
    assert found[0] == pytest.approx((starts + 2) / (starts + 2).sum())
    assert found[1] == pytest.approx((pairs + 2) / (pairs + 2).sum(axis=1, keepdims=True))
    assert found[2][:, 0] == pytest.approx(centres)
    spreads = np.sqrt(sums[:, 2] / sums[:, 0] - centres**2)
    assert found[2][:, 1] == pytest.approx(np.where(sums[:, 0] > 1.5, spreads, sds))


def hidden_path(moves, size, rng):
    path, draws, ends = [0], rng.random(size), np.cumsum(moves, axis=1)
    for draw in draws[1:]:
        path.append(int(np.searchsorted(ends[path[-1]], draw)))
    return np.array(path)


def test_baum_welch_recovers_a_chain_whose_likelihood_underflows():
    rng, moves = np.random.default_rng(2), np.array([[0.95, 0.05], [0.2, 0.8]])
    emissions = np.array([[0.8, 0.15, 0.05], [0.1, 0.2, 0.7]])
    path = hidden_path(moves, 20_000, rng)
    seen = (rng.random((len(path), 1)) > np.cumsum(emissions, axis=1)[path]).sum(axis=1)
    sensor = {"states": [0, 1, 2], "table": [["1/3"] * 3] * 2}
    fit = hmm([0.5, 0.5], [[0.8, 0.2], [0.2, 0.8]], sensor).fit(
        {"X": seen}, restarts=1, tolerance=1e-7
    )
    _, found, sensed = numbers_of(fit)
    order = np.argsort(-sensed[:, 0])
    assert fit.converged
    assert fit.loglik < -10_000
    assert never_falls(fit.objectives)
    assert found[order][:, order] == pytest.approx(moves, abs=0.02)
    assert sensed[order] == pytest.approx(emissions, abs=0.03)


def test_baum_welch_recovers_readings_from_many_sequences(way):
    rng, moves = np.random.default_rng(3), np.array([[0.7, 0.3], [0.1, 0.9]])
    path = np.concatenate([hidden_path(moves, 8, rng) for _ in range(600)])
    readings = 1e9 + rng.normal(np.array([0, 5])[path], np.array([1, 2])[path])
    start = hmm([0.5, 0.5], [[0.5, 0.5]] * 2, normal_sensor([1e9, 1e9 + 1], [0.01, 0.01]))
    fit = start.fit({"unit": np.arange(len(path)) // 8, "X": readings}, id="unit", restarts=0)
    first, found, normals = numbers_of(fit)
    assert never_falls(fit.objectives)
    assert first == pytest.approx([1, 0], abs=0.02)
    assert found == pytest.approx(moves, abs=0.03)
    assert normals - [1e9, 0] == pytest.approx(np.array([[0, 1], [5, 2]]), abs=0.1)


def test_a_state_that_fades_beyond_doubles_can_return(way):
    """The chain never moves. Only s1 explains the last reading, though it is 1e-600 by then."""
    hidden = {"first": {"p": 0.5}, "given": ["previous.H"], "equals": [True, False]}
    variables = {"H": hidden, "X": child("H", 1, "a")}
    start = model("temporal", parameters={"a": "1e-100"}, variables=variables)
    fit = start.fit({"X": [True] * 6 + [False]}, prior=0)
    assert fit.model.solve("filter(H)", {"X": [None]}).value[0] == {"true": 0, "false": 1}
    assert fit.loglik == pytest.approx(-600 * math.log(10))


def test_placeholders_may_be_a_billion_deviations_from_the_readings(way):
    """The two sensors pull in opposite ways, with logarithms near -1e18."""
    rng, moves = np.random.default_rng(4), np.array([[0.8, 0.2], [0.3, 0.7]])
    path = hidden_path(moves, 60, rng)
    data = {name: 1e9 * rng.normal(1 + 10 * path, 0.1) for name in "XY"}
    hidden = {"first": {"p": 0.5}, "given": ["previous.H"], "table": [0.5, 0.5]}
    sensors = {
        name: {"given": ["H"], **normal_sensor(means, [1, 1])}
        for name, means in (("X", [0, 1e9]), ("Y", [2e9, 1e9]))
    }
    fit = model("temporal", variables={"H": hidden, **sensors}).fit(data, restarts=1, iterations=12)
    means = sorted(float(each["mean"]) for each in document_of(fit)["variables"]["X"]["normal"])
    assert means == pytest.approx([data["X"][path == state].mean() for state in (0, 1)])
    assert never_falls(fit.objectives)


def test_equal_sequences_of_one_step_all_count(way):
    start = hmm([0.5, 0.5], [[0.9, 0.1], [0.2, 0.8]], {"table": [0.9, 0.3]})
    fit = start.fit({"id": list(range(10)), "X": [True] * 9 + [False]}, prior=0, iterations=1)
    assert fit.objectives[0] == pytest.approx(9 * math.log(0.6) + math.log(0.4))
    assert numbers_of(fit)[0][0] == pytest.approx((9 * 3 / 4 + 1 / 8) / 10)


def test_too_many_hidden_states_are_refused_before_anything_is_laid_out():
    """An array over their joint states would take 9 PB."""
    variables = {"Y": {"is": " or ".join(names := [f"X{i}" for i in range(50)])}}
    for name in names:
        variables[name] = {"first": {"p": 0.5}, "given": [f"previous.{name}"], "table": [0.9, 0.2]}
    error = raised("too-large", model("temporal", variables=variables).fit, {"Y": [True] * 3})
    assert "joint states" in str(error)

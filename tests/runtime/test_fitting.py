"""Fitting against enumeration, and the laws of EM."""

import math
import random
from collections import Counter, defaultdict
from itertools import pairwise, product

import numpy as np
import pytest
from judge import DECLARED, FORMULAS, RandomModel
from support import child, model, network
from temporal_twin import RandomProcess

import uncertc
from uncertc.runtime.fitting import counting, expectation
from uncertc.runtime.temporal import passes


def columns_of(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


def document_of(fit):
    return fit.model.compiled.document.value


def never_falls(objectives):
    return all(b >= a - 1e-10 * max(1, abs(a)) for a, b in pairwise(objectives))


class Cases:
    """A random network or joint table, and some of its samples with cells emptied."""

    def __init__(self, seed, gaps, **options):
        self.twin = twin = RandomModel(seed, **options)
        self.model, rng = uncertc.load(twin.document), random.Random(seed)
        worlds = [dict(zip(twin.states, w, strict=True)) for w in product(*twin.states.values())]
        weights = [float(math.prod(f(w, DECLARED) for f in twin.factors.values())) for w in worlds]
        self.worlds = list(zip(worlds, weights, strict=True))
        vague = gaps / 3 * (seed % 5 < 2)
        hidden = rng.choice(list(twin.states)) if gaps and rng.random() < 0.5 else None

        def cell(name, state):
            if name == hidden or rng.random() < gaps:
                return None
            return [state, rng.choice(twin.states[name])] if rng.random() < vague else state

        drawn = rng.choices(worlds, weights, k=25)
        self.rows = [{name: cell(name, state) for name, state in w.items()} for w in drawn]

    def allows(self, row, world):
        return all(
            cell is None or world[name] in (cell if isinstance(cell, list) else [cell])
            for name, cell in row.items()
        )

    def posterior(self, row):
        found = [(world, weight) for world, weight in self.worlds if self.allows(row, world)]
        return [(world, weight / sum(w for _, w in found)) for world, weight in found]

    def loglik(self, fitted):
        joint = fitted.joint().ravel()
        pairs = list(zip(self.worlds, joint, strict=True))
        return sum(math.log(sum(p for (w, _), p in pairs if self.allows(r, w))) for r in self.rows)

    def informed(self, row):
        """The observed variables and their ancestors."""
        found = [
            name
            for name, cell in row.items()
            if cell and not set(self.twin.states[name]) <= set(cell if type(cell) is list else ())
        ]
        for name in found:
            found += set(self.model.parents(name)) - set(found)
        return found


@pytest.fixture(params=["lanes", "circuit"])
def runner(request, monkeypatch):
    monkeypatch.setattr(counting, "IMPORT_TIME", math.inf * (-1) ** (request.param == "circuit"))


@pytest.mark.parametrize("seed", range(24))
def test_one_iteration_is_the_expected_counts_and_the_prior(seed, runner):
    cases, prior = Cases(seed, gaps=0.3 * (seed % 4 > 0), parameters=seed % 3 == 0), seed % 2 / 2
    fit = cases.model.fit(columns_of(cases.rows), prior=prior, iterations=1, restarts=0)
    states, counts = cases.twin.states, defaultdict(Counter)
    for row in cases.rows:
        for (world, weight), name in product(cases.posterior(row), cases.informed(row)):
            counts[name, tuple(map(world.get, cases.model.parents(name)))][world[name]] += weight
    for name, entry in cases.twin.document["variables"].items():
        parents = cases.model.parents(name)
        old, new = (m.table(name).reshape(-1, len(states[name])) for m in (cases.model, fit.model))
        for i, key in enumerate(product(*map(states.get, parents))):
            written = entry["table"][", ".join(key)] if "table" in entry else entry.get("p")
            own = np.array([counts[name, key][state] for state in states[name]], float)
            expected = old[i]
            if written and not FORMULAS.keys() & written and own.any():
                expected = (own + prior * (old[i] > 0)) / (own + prior * (old[i] > 0)).sum()
            assert new[i] == pytest.approx(expected, abs=1e-9)
    assert fit.loglik == pytest.approx(cases.loglik(fit.model), abs=1e-7)
    assert fit.method == "counts" or seed % 4


@pytest.mark.parametrize("seed", range(6))
def test_one_iteration_on_a_joint_table(seed):
    cases = Cases(seed, gaps=0.3 * (seed > 1), joint=True)
    fit = cases.model.fit(columns_of(cases.rows), prior=0, iterations=1, restarts=0)
    counts = Counter()
    for row in cases.rows:
        vague = (c is None or {*cases.twin.states[n]} == {*c} for n, c in row.items())
        for world, weight in cases.posterior(row) if not all(vague) else ():
            counts[tuple(world.values())] += weight
    expected = [counts[tuple(world.values())] / counts.total() for world, _ in cases.worlds]
    assert fit.model.joint().ravel() == pytest.approx(expected, abs=1e-9)
    assert fit.loglik == pytest.approx(cases.loglik(fit.model), abs=1e-7)


@pytest.mark.parametrize("seed", range(100, 116))
def test_em_never_lowers_its_objective_on_a_network(seed):
    cases = Cases(seed, gaps=0.4, parameters=seed % 3 == 0, size=5)
    fit = cases.model.fit(columns_of(cases.rows), prior=seed % 3, iterations=15, tolerance=0)
    assert len(fit.objectives) > 1
    assert never_falls(fit.objectives)
    assert fit.loglik == pytest.approx(cases.loglik(fit.model), abs=1e-7)


@pytest.fixture(params=["step by step", "as one chain", "in blocks"])
def way(request, monkeypatch):
    steps = math.inf if request.param == "step by step" else 2
    monkeypatch.setattr(expectation, "STEPS_WORTH_FLATTENING", steps)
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
        monkeypatch.setattr(expectation, "STEPS_WORTH_FLATTENING", steps)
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


def normal_sensor(means, sds):
    return {"normal": [{"mean": m, "sd": s} for m, s in zip(means, sds, strict=True)]}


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


def test_em_recovers_a_network_from_samples_with_empty_cells(runner):
    rng, size = np.random.default_rng(1), 40_000
    a = rng.random(size) < 0.3
    b, c = rng.random(size) < np.where(a, 0.8, 0.1), rng.random(size) < np.where(a, 0.4, 0.7)
    d = rng.random(size) < np.array([[0.05, 0.6], [0.3, 0.9]])[b * 1, c * 1]
    data = {
        name: np.where(rng.random(size) < 0.3, None, own)
        for name, own in zip("ABCD", (a, b, c, d), strict=True)
    }
    last = {"given": ["B", "C"], "table": {"else": 0.5}}
    fit = network(A={"p": 0.5}, B=child("A", 0.5, 0.5), C=child("A", 0.5, 0.5), D=last).fit(data)
    assert fit.converged
    found = np.concatenate([fit.model.table(name)[..., 0] for name in "ABCD"], axis=None)
    assert found == pytest.approx([0.3, 0.8, 0.1, 0.4, 0.7, 0.9, 0.3, 0.6, 0.05], abs=0.02)


def latent_classes(truth, size, seed):
    """Samples with a hidden class of 0.3, and a start that tells its states no way apart."""
    rng = np.random.default_rng(seed)
    hidden = (rng.random(size) > 0.3) * 1
    data = {f"X{i}": rng.random(size) < row[hidden] for i, row in enumerate(truth)}
    return network(H={"p": 0.6}, **{name: child("H", 0.5, 0.5) for name in data}), data


def classes_in(fit):
    share = fit.model.table("H")
    order = np.argsort(share)
    tables = [fit.model.table(name)[order, 0] for name in fit.model.variables if name != "H"]
    return share[order[0]], np.array(tables)


@pytest.mark.parametrize("seed", range(3))
def test_em_recovers_a_hidden_class_from_a_symmetric_start(seed):
    truth = np.array([[0.9, 0.2], [0.8, 0.1], [0.15, 0.7], [0.6, 0.3]])
    start, data = latent_classes(truth, 30_000, seed)
    fit = start.fit(data, seed=seed)
    share, tables = classes_in(fit)
    assert (fit.hidden, fit.starts, fit.converged) == (("H",), 5, True)
    assert share == pytest.approx(0.3, abs=0.02)
    assert tables == pytest.approx(truth, abs=0.025)
    stuck = start.fit(data, restarts=0, prior=0)
    assert stuck.loglik < fit.loglik - 1000
    assert "EM cannot tell them apart: H." in stuck.notes[1]


def test_em_recovers_a_hidden_class_though_every_row_underflows():
    """Each row has a density near 1e-600."""
    rng, size = np.random.default_rng(0), 4000
    hidden = rng.random(size) < 0.3
    data = {f"X{i}": 1e100 * rng.normal(np.where(hidden, 3, 0)) for i in range(6)}
    sensor = {"given": ["H"], "normal": {"mean": 0, "sd": 1e100}}
    fit = network(H={"p": 0.5}, **dict.fromkeys(data, sensor)).fit(data, restarts=1)
    assert fit.loglik / size < math.log(1e-300) * 2
    assert never_falls(fit.objectives)
    rare = str(fit.model.table("H")[0] < 0.5).lower()
    assert min(fit.model.table("H")) == pytest.approx(0.3, abs=0.02)
    found = [fit.model.solve(f"P({name})", {"H": rare}).value for name in data]
    assert [each["mean"] / 1e100 for each in found] == pytest.approx([3] * 6, abs=0.1)
    assert [each["variance"] / 1e200 for each in found] == pytest.approx([1] * 6, abs=0.15)


def test_em_climbs_from_a_start_under_which_every_row_underflows(runner):
    truth = np.array([[0.95, 0.1], [0.9, 0.05], [0.9, 0.1], [0.85, 0.1]] * 2)
    _, data = latent_classes(truth, 6000, 0)
    data["Always"] = data["Again"] = np.ones(6000, bool)
    tables = {name: child("H", 0.6, 0.4) for name in data}
    tables |= {"Always": child("H", "1e-200", "2e-200"), "Again": child("H", "2e-200", "1e-200")}
    fit = network(H={"p": 0.5}, **tables).fit(data, prior=0)
    assert fit.objectives[0] / 6000 < 2 * math.log(1e-200)
    assert never_falls(fit.objectives)
    share, found = classes_in(fit)
    assert share == pytest.approx(0.3, abs=0.02)
    assert found == pytest.approx(np.vstack([truth, np.ones((2, 2))]), abs=0.03)


def test_a_posterior_that_only_logarithms_can_hold(runner):
    """The weights are 1e-400 and 3e-400."""
    parameters = {"a": "1e-200", "b": "3e-200"}
    start = network(parameters, H={"p": 0.5}, X=child("H", "a", "b"), Y=child("H", "a", "a"))
    fit = start.fit({"X": [True, True], "Y": [True, True]}, prior=0, iterations=1)
    assert fit.model.table("H") == pytest.approx([0.25, 0.75])
    assert fit.loglik == pytest.approx(2 * (math.log(0.25 + 2.25) - 400 * math.log(10)))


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


def test_threads_change_nothing():
    rng = np.random.default_rng(0)
    data = {"X": rng.normal(rng.integers(0, 2, 20_000) * 4)}
    start = network(H={"p": 0.5}, X={"given": ["H"], **normal_sensor([0, 1], [1, 1])})
    one, two = (start.fit(data, threads=threads, iterations=3) for threads in (1, 2))
    assert one.objectives == two.objectives

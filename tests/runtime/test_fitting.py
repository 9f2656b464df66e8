"""Fitting against enumeration, and the laws of EM."""

import math
import random
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest
from fitted import columns_of, never_falls, normal_sensor
from judge import DECLARED, FORMULAS, RandomModel
from support import child, network

import uncertc
from uncertc.runtime.fitting import counting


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


def test_rows_that_underflow_are_not_tried_in_doubles_again(runner, monkeypatch):
    tried, run = [], counting.Counting._run

    def watched(self, given, rows, into, faint=False):
        tried.extend([faint] * (into is not None))
        return run(self, given, rows, into, faint)

    monkeypatch.setattr(counting.Counting, "_run", watched)
    parameters = {"a": "1e-200", "b": "3e-200"}
    start = network(parameters, H={"p": 0.5}, X=child("H", "a", "b"), Y=child("H", "a", "a"))
    fit = start.fit({"X": [True], "Y": [True]}, prior=0, iterations=3)
    assert fit.model.table("H")[0] == pytest.approx(1 / (1 + 3**3))
    assert tried == [False] + [True] * 4


def test_threads_change_nothing():
    rng = np.random.default_rng(0)
    data = {"X": rng.normal(rng.integers(0, 2, 20_000) * 4)}
    start = network(H={"p": 0.5}, X={"given": ["H"], **normal_sensor([0, 1], [1, 1])})
    one, two = (start.fit(data, threads=threads, iterations=3) for threads in (1, 2))
    assert one.objectives == two.objectives

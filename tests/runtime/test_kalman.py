"""Kalman filters, against conditioning the joint Gaussian of all states and readings."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from kalman_twin import VAGUE, Case, random_case
from support import example, model, raised

import uncertc
from uncertc.runtime.kalman import exact


def moments(value):
    return [np.array([step[key] for step in value], float) for key in ("mean", "covariance")]


def assert_close(found, expected, within=1e-9):
    """Relative to the standard deviations, or to a mean that is larger."""
    if isinstance(expected, float):
        assert found == pytest.approx(expected, rel=within, abs=within)
        return
    (means, covariances), (true_means, truth) = moments(found), moments(expected)
    assert means.shape == true_means.shape
    assert (covariances.diagonal(axis1=1, axis2=2) >= 0).all()
    deviations = np.sqrt(truth.diagonal(axis1=1, axis2=2))
    deviations[deviations == 0] = 1e-3
    assert (abs(means - true_means) <= within * (deviations + abs(true_means))).all()
    assert (abs(covariances - truth) <= within * deviations[:, None] * deviations[..., None]).all()


@pytest.fixture
def route(monkeypatch):
    """Sends every job through decimals alone, or through the kernel however short it is."""

    def route(through):
        for name in ("WORTH_IMPORTING", "WORTH_CALLING"):
            monkeypatch.setattr(exact, name, {"decimals": math.inf, "kernel": 0}[through])

    return route


@pytest.mark.parametrize("vague", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_equals_the_joint_gaussian(seed, vague, route):
    case = random_case(seed, vague=vague)
    for query, expected in case.twin().items():
        for through in ("decimals", "kernel"):
            route(through)
            assert_close(case.solve(query).value, expected)
        fractions = case.solve(query, fractions=True).value
        if query == "loglik()":
            assert_close(float(fractions), expected)
        else:
            assert fractions == expected


def cart(readings, prior=VAGUE, drift=((0, 0), (0, "1/10")), **rest):
    """Position and velocity, of which only position is read."""
    rows = [[reading] for reading in readings]
    return Case([[prior, 0], [0, prior]], [[1, 1], [0, 1]], drift, [[1, 0]], [[1]], rows, **rest)


@pytest.mark.parametrize("through", ["decimals", "kernel"])
@pytest.mark.parametrize("prior", [10**6, 10**12, VAGUE, 10**100])
@pytest.mark.parametrize("gaps", [0, 3])
def test_a_vague_prior_costs_no_digits(gaps, prior, through, route):
    route(through)
    case = cart([*[None] * gaps, 3, 5, None, 8, 12, 13, 17], prior)
    for query, expected in case.twin().items():
        assert_close(case.solve(query).value, expected)


def walk(steps, sensors=1, gaps=0.1):
    rng = np.random.default_rng(steps)
    values = rng.normal(size=(steps, sensors)).cumsum(axis=0).round(2)
    return np.where(rng.random(values.shape) < gaps, None, values).tolist()


def _long_cases():
    positions, one, still = [row[0] for row in walk(400)], np.eye(2), np.zeros((2, 2))
    return {
        "vague": lambda: cart(positions),
        "vague, read late": lambda: cart([None] * 30 + positions),
        "far from the prior": lambda: cart([None, *positions], mean=[10**12, -(10**12)]),
        "large readings": lambda: cart([None] * 5 + [x and x + 5000 for x in positions]),
        "no transition noise": lambda: cart(positions, drift=still),
        "steady": lambda: cart([row[0] for row in walk(400, gaps=0)] + positions, 1),
        "only a sum is read": lambda: Case(VAGUE * one, one, one, [[1, 1]], [[1]], walk(300)),
        "one mode dies out": lambda: Case(
            one, [[0.75, 0.25], [0.25, 0.75]], still, [[1, 0]], [[1]], walk(300)
        ),
        "it explodes in a gap": lambda: Case(
            one, [[2, 1], [0, 1.5]], one, [[1, 0]], [[1]], walk(50) + [[None]] * 200 + walk(50)
        ),
        "an exact sensor": lambda: Case(
            one, [[0.5, 1], [0, 0.5]], one, one, [[0, 0], [0, 1]], walk(300, 2)
        ),
        "a fine sensor": lambda: Case(one, [[1, 1], [0, 1]], one, [[1, 1]], [[1e-14]], walk(300)),
        "a known constant": lambda: Case(
            [[1, 0], [0, 0]],
            [[0.5, 1], [0, 1]],
            [[1, 0], [0, 0]],
            [[1, 1]],
            [[1]],
            walk(300),
            mean=[0, 3],
        ),
    }


@pytest.mark.parametrize("name", _long_cases())
def test_the_kernel_equals_decimals_on_hard_logs(name, route):
    case = _long_cases()[name]()
    for query in ("filter(*)", "smooth(*)", "predict(*, 3)", "loglik()"):
        route("decimals")
        expected = case.solve(query).value
        route("kernel")
        assert_close(case.solve(query).value, expected)


@pytest.mark.parametrize(
    "name", ["vague", "vague, read late", "large readings", "an exact sensor", "a known constant"]
)
def test_decimals_take_only_the_hard_steps(name, route, monkeypatch):
    case, steps, observe = _long_cases()[name](), [], exact.Decimals.observe
    monkeypatch.setattr(exact.Decimals, "observe", lambda *a: steps.append(a[-1]) or observe(*a))
    route("kernel")
    case.solve("smooth(*)")
    assert len(steps) < len(case.readings) / 4


def test_a_long_log_of_a_constant_gives_its_average():
    """Long enough for the kernel's unrolled loops."""
    values = np.random.default_rng(0).normal(5, 2, steps := exact.UNROLLED_STEPS)
    level = Case([[VAGUE]], [[1]], [[0]], [[1]], [[4]], []).model
    filtered, smoothed = (
        level.solve(query, {"y0": values}).value.arrays for query in ("filter(x0)", "smooth(x0)")
    )
    counts = np.arange(1, steps + 1)
    np.testing.assert_allclose(filtered["mean"], values.cumsum() / counts, rtol=1e-11)
    np.testing.assert_allclose(filtered["variance"], 4 / counts, rtol=1e-11)
    np.testing.assert_allclose(smoothed["mean"], values.mean(), rtol=1e-11)
    np.testing.assert_allclose(smoothed["variance"], 4 / steps, rtol=1e-11)


METHODS = [{}, {"fractions": True}, {"samples": 5000, "seed": 1}]


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_a_noiseless_prediction_cannot_be_contradicted(options):
    def case(third):
        readings = [[1], [Fraction(4, 3)], [third]]
        return Case(np.eye(2), [[1, 1], [0, 1]], np.zeros((2, 2)), [[1, 0]], [[0]], readings)

    found = case(Fraction(5, 3)).solve("smooth(x1)", **options).numeric()
    assert found[0] == pytest.approx({"mean": 1 / 3, "variance": 0})
    error = raised("impossible-evidence", case(1.6666666666666667).solve, "loglik()", **options)
    assert "At step 3, y0" in str(error)


def test_rounding_in_the_kernel_is_no_contradiction(route):
    route("kernel")
    readings = [[None]] * 20 + [[Fraction(20, 3)]]
    pushes = {"control": [["1/3"]], "controls": [[1]] * 20}
    case = Case([[0]], [[1]], [[0]], [[1]], [[0]], readings, **pushes)
    assert case.solve("filter(x0)").value[-1] == {"mean": 20 / 3, "variance": 0}
    readings[-1] = [7]
    case = Case([[0]], [[1]], [[0]], [[1]], [[0]], readings, **pushes)
    assert "step 21" in str(raised("impossible-evidence", case.solve, "filter(x0)"))


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_without_readings(options):
    def solve(query):
        return example("cart").solve(query, {"gps": None}, **options).numeric()

    assert (solve("filter(*)"), solve("smooth(position)"), solve("loglik()")) == ([], [], 0)
    expected = [{"mean": 10, "variance": 2}, {"mean": 20, "variance": 3}]
    assert list(solve("predict(position, 2)")) == [pytest.approx(x, rel=0.1) for x in expected]


@pytest.mark.parametrize("through", ["decimals", "kernel"])
@pytest.mark.parametrize("options", METHODS, ids=str)
def test_a_control_is_missing_only_where_it_is_needed(options, through, route):
    route(through)
    solve = example("cart").solve
    assert len(solve("smooth(*)", {"push": [10]}, **options).value) == 2
    assert len(solve("filter(*)", {"push": [1] * 9}, **options).value) == 2
    error = raised("missing-input", solve, "predict(*, 3)", {"push": [1, 1, None, 1]}, **options)
    assert "push has no value at step 3" in str(error)
    idle = Case([[1]], [[1]], [[1]], [[1]], [[1]], [[1], [2]], control=[[0]], controls=[[None]])
    assert len(idle.solve("filter(*)", **options).value) == 2


def test_parts_are_given_in_the_order_asked():
    case = cart([1, 3], prior=4)
    whole, turned = (case.solve(query).value[1] for query in ("filter(*)", "filter(x1, x0)"))
    assert turned["mean"] == whole["mean"][::-1]
    assert turned["covariance"] == [row[::-1] for row in whole["covariance"][::-1]]
    alone = {"mean": whole["mean"][1], "variance": whole["covariance"][1][1]}
    assert case.solve("filter(x1)").value[1] == alone
    assert case.solve("predict(x0, 2)").value.first == 3


@pytest.mark.parametrize("through", ["decimals", "kernel"])
@pytest.mark.parametrize("variance", [0, 1])
def test_overflow_is_an_error(variance, through, route):
    route(through)
    case = Case([[variance]], [[10]], [[0]], [[1]], [[1]], [], mean=[1])
    raised("too-large", case.solve, "predict(*, 400)")


def tuned():
    return model(
        "kalman",
        parameters={"q": "1/2", "r": 2, "dt": 1, "y": 3},
        state=["x", "v"],
        sensors=["a", "b"],
        first={"mean": [0, "dt"], "covariance": [4, 1]},
        transition={"matrix": [[1, "dt"], [0, 1]], "noise": [["q*dt^2", "q*dt"], ["q*dt", "q"]]},
        observation={"matrix": [[1, 0], [1, 1]], "noise": [["r", "r/2"], ["r/2", 3]]},
        evidence={"a": [1, None, "y"], "b": [2, 4]},
    )


@pytest.mark.parametrize("query", ["filter(*)", "smooth(*)", "predict(*, 2)", "loglik()"])
def test_a_formula_holds_at_other_values(query):
    point = {"q": 0.3, "r": 5, "dt": 0.25, "y": -1}
    formula = tuned().solve(query, method="symbolic").function()
    assert_close(formula(**point), tuned().solve(query, set=point).value)


def test_a_formula_by_hand():
    answer, r = example("cart").solve("filter(position)", method="symbolic"), sympy.Symbol("r")
    assert sympy.simplify(answer.value[0]["mean"] - (10 + 2 / (2 + r))) == 0
    assert sympy.simplify(answer.value[0]["variance"] - 1 / (sympy.S.Half + 1 / r)) == 0
    assert answer.valid_when == [r > 0]


def test_a_formula_has_a_limit_on_steps():
    raised("too-large", tuned().solve, "predict(x, 3000)", fractions=True)


def scores(answer, expected):
    """How many standard errors each number is off, beyond rounding."""
    if isinstance(expected, float):
        found, errors, truth = ([np.array([x])] for x in (answer.value, answer.stderr, expected))
    else:
        found, errors, truth = map(moments, (answer.value, answer.stderr, expected))
    gaps = (np.maximum(abs(a - b) - 1e-9, 0) for a, b in zip(found, truth, strict=True))
    return np.concatenate([(g / (e + 1e-300)).ravel() for g, e in zip(gaps, errors, strict=True)])


def test_sampled_errors_cover_the_truth_and_are_not_padded():
    found = []
    for seed in range(12):
        case = random_case(seed, singular=False)
        for query in ("filter(*)", "smooth(*)", "predict(*, 2)", "loglik()"):
            answer = case.solve(query, samples=10_000, seed=seed)
            found.append(scores(answer, case.solve(query).value))
    found = np.concatenate(found)
    assert found.max() < 5
    assert 0.92 < (found < 2).mean() < 0.99
    assert 0.8 < np.sqrt((found**2).mean()) < 1.15


@pytest.mark.parametrize("vague", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_sampling_is_right_or_refuses(seed, vague):
    case = random_case(seed, vague=vague)
    for query in ("filter(*)", "smooth(*)", "loglik()"):
        try:
            answer = case.solve(query, samples=10_000, seed=seed)
        except uncertc.UncertcError as error:
            assert vague and error.code == "sampler-refused"
        else:
            assert scores(answer, case.solve(query).value).max() < 5


def test_sampling_repeats_by_seed_and_knows_its_limits():
    solve = example("cart").solve
    first, again, other = (solve(samples=2000, seed=seed) for seed in (1, 1, 2))
    assert first.value == again.value != other.value
    assert first.sampling == ("ensemble", 2000, 1, False)
    raised("sampler-refused", solve, samples=20)
    raised("too-large", solve, samples=10**12)
    raised("sampler-refused", cart([1, 2], 10**40).solve, "smooth(*)", samples=2000)


@pytest.mark.parametrize("seed", range(10))
def test_tracking_equals_filtering(seed):
    case = random_case(seed, steps=6, vague=seed % 2)
    queries = "filter(*)", "predict(*, 1)", "loglik()"
    tracker, filtered = case.model.track(queries), case.solve("filter(*)").value
    for t, expected in enumerate(filtered):
        update = tracker.step({name: values[t] for name, values in case.evidence.items()})
        assert_close([update.answers[0].value], [expected], 1e-14)
    for query, answer in zip(queries[1:], update.answers[1:], strict=True):
        assert_close(answer.value, case.solve(query).value, 1e-14)


def test_a_tracked_belief_does_not_grow_or_change():
    compiled = cart([], drift=np.eye(2)).model.compiled
    solver, binding, belief, sizes = compiled.solver, compiled.binding, None, []
    reading = cart([1]).model.prepare(None, {"y0": [1]}, {})[2]["y0"].value
    for _ in range(200):
        before = pickle.dumps(belief)
        belief, earlier = solver.advance(belief, {}, {"y0": reading}, binding), belief
        assert pickle.dumps(earlier) == before
        sizes.append(len(before))
    assert sizes[-1] < 1.1 * sizes[20]


def test_tracking_cannot_look_back():
    raised("bad-query", lambda: example("cart").track(["smooth(*)"]).step({"gps": 1}))


@pytest.mark.parametrize("dt", [0.01, 0.1, 1 / 3, 0.7, 1.1])
def test_a_singular_noise_worked_out_in_doubles_is_a_covariance(dt):
    gain = np.array([[dt * dt / 2], [dt]])
    sections = {
        "first": {"mean": [0, 0], "covariance": [0, 0]},
        "transition": {"matrix": [1, 1], "noise": gain @ gain.T * 0.3},
        "observation": {"matrix": [[1, 0]], "noise": [1]},
    }
    cart = model("kalman", state=["x", "v"], sensors=["s"], **sections)
    assert cart.solve("predict(v, 2)").value[1]["variance"] == pytest.approx(0.3 * dt * dt)


@pytest.mark.parametrize("steps", [25, 200, 3000])
@pytest.mark.parametrize("matrix", [[[0.9, 0.1], [0.5, 0.2]], [[0.9, 0.1], [0.2, 0.8]]], ids=str)
def test_smoothing_a_direction_that_fades_without_noise(matrix, steps):
    """Every reading is then about the first state, which makes it a regression."""
    sections = {
        "first": {"mean": [0, 0], "covariance": [1, 1]},
        "transition": {"matrix": matrix, "noise": [0, 0]},
        "observation": {"matrix": [[1, 0]], "noise": [1]},
    }
    rows = np.array([np.linalg.matrix_power(np.array(matrix), t)[0] for t in range(steps)])
    covariance = np.linalg.inv(np.identity(2) + rows.T @ rows)
    system = model("kalman", state=["a", "b"], sensors=["y"], **sections)
    first = system.solve("smooth(*)", {"y": np.ones(steps)}).value[0]
    assert np.allclose(first["covariance"], covariance, rtol=1e-9, atol=0)
    assert np.allclose(first["mean"], covariance @ rows.sum(axis=0), rtol=1e-9, atol=0)

"""Networks that are long, wide or asked about often, and those that are past a limit."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import fmpq_poly
from support import child, grid, network, raised

from uncertc.runtime import limits
from uncertc.runtime.discrete import engine, solver, survey
from uncertc.runtime.discrete.graph import lineages
from uncertc.runtime.discrete.questions import Situation
from uncertc.runtime.errors import NoAnswerError
from uncertc.runtime.plan import tree
from uncertc.runtime.plan.arithmetic import in_pieces
from uncertc.runtime.sampling import causes
from uncertc.runtime.symbolic import polynomials, roots
from uncertc.runtime.symbolic.algebra import Algebra


def chain(n, stay="0.9", **parameters):
    links = {f"X{i}": child(f"X{i - 1}", stay, "0.2") for i in range(1, n)}
    return network(parameters, X0={"p": "0.3"}, **links)


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or function(*a, **k))
    return calls


def test_many_posteriors_share_one_pass(monkeypatch):
    monkeypatch.setattr(survey, "LEAST_STEPS", 0)
    model, plans = chain(60), counted(monkeypatch, engine, "Contraction")
    for first, evidence in ((0.3, {}), (1, {"X0": True})):
        for i in range(60):
            p = 2 / 3 + (first - 2 / 3) * 0.7**i
            assert model.solve(f"P(X{i})", evidence).value["true"] == pytest.approx(p)
            assert model.solve(f"P(X{i} = false)", evidence).value == pytest.approx(1 - p)
    assert len(plans) < 60  # for 240 queries


def test_a_shared_pass_serves_only_its_own_parameters_and_evidence(monkeypatch):
    monkeypatch.setattr(survey, "LEAST_STEPS", 0)
    model = chain(8, "s", s="0.9")

    def right(case):
        stay, first = case
        answers = [model.solve(f"P(X{i})", {"X0": first}, set={"s": stay}) for i in range(8)]
        answers[1].value.clear()  # each answer is the caller's own
        p = model.solve("P(X1)", {"X0": first}, set={"s": stay}).value["true"]
        return p == pytest.approx(stay if first else 0.2)

    cases = [(0.9, True), (0.5, True), (0.5, False)]
    assert all(map(right, cases))
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(right, cases * 3))


def test_a_part_that_is_planned_worse_than_the_whole_refuses_nothing(monkeypatch):
    def refusal(plan, *_):
        return None if len(plan.marginals) == 3 else NoAnswerError.of("too-large", "A part.")

    monkeypatch.setattr(engine, "DEAR_PLAN", 0)
    monkeypatch.setattr(engine.Contraction, "refusal", refusal)
    model = network(A={"p": 0.5}, B=child("A", 0.9, 0.2), C=child("A", 0.4, 0.2))
    assert model.solve("P(*)").value["B"]["true"] == pytest.approx(0.55)


def test_easy_posteriors_do_not_start_a_hard_pass(monkeypatch):
    monkeypatch.setattr(survey, "LEAST_STEPS", 0)
    model, passes = network(**grid(16)), counted(monkeypatch, engine.Engine, "marginals")
    for i in range(3):
        for j in range(16):
            assert model.solve(f"P(X{i}_{j})").value["true"] == pytest.approx(0.5)
    assert not passes


@pytest.mark.parametrize("states", [2, 70])
def test_rows_that_underflow_are_still_scored_together(monkeypatch, states):
    names = [f"s{i}" for i in range(states)]
    signs = {
        f"X{i}": {"given": ["Class"], "table": {"s0": "2e-30", "else": "1e-30"}} for i in range(30)
    }
    model = network(
        Class={"states": names, "p": [f"1/{states}"] * states},
        Never={"given": ["Class"], "table": {"any": 0}},
        **signs,
    )
    counts = [0, 12, 30, 25, 20]
    rows = {f"X{i}": [i < count for count in counts] for i in range(30)}
    rows["Never"] = [False] * 4 + [True]
    singles = counted(monkeypatch, solver.Solver, "solve")
    posteriors, logs = (model.score(rows, query) for query in ("P(Class)", "loglik()"))
    for row, count in enumerate(counts[:4]):
        odds = 2**count + states - 1
        assert posteriors["Class=s0"][row] == pytest.approx(2**count / odds, rel=1e-12)
        expected = math.log(odds / states) + count * math.log(1e-30)
        assert logs["loglik()"][row] == pytest.approx(expected, abs=1e-9)
    assert math.isnan(posteriors["Class=s0"][4])
    assert not singles


def test_a_gibbs_sweep_does_not_read_every_cause_for_each(monkeypatch):
    n, reads = 64, counted(monkeypatch, causes, "holds")
    weights = {f"X{i}": 0.5 if i else 1 for i in range(n)}
    model = network(**{name: {"p": 0.02} for name in weights}, E={"noisy_or": {"causes": weights}})
    answer = model.solve("P(X0 | E)", sampler="gibbs", samples=4000, seed=1)
    expected = 0.02 / (1 - 0.98 * 0.99 ** (n - 1))
    assert abs(answer.value["true"] - expected) < 4 * answer.stderr["true"]
    assert len(reads) < n * n


def test_lineages_pass_through_observed_variables():
    parents = {"B": "A", "C": "B", "D": "B", "E": "D"}
    model = network(A={"p": 0.5}, **{v: child(u, 0.9, 0.2) for v, u in parents.items()})
    groups = lineages(model.runtime, Situation({1: 0}, {}, (), frozenset()))
    assert groups == [[0, 3, 4], [2]]


def test_a_plan_of_days_is_refused_without_a_search(monkeypatch):
    rng, variables = random.Random(0), {f"X{i}": {"p": 0.5} for i in range(4)}
    for i in range(4, 130):
        parents = [f"X{j}" for j in rng.sample(range(i), 4)]
        variables[f"X{i}"] = {"given": parents, "table": [0.25, 0.5] * 8}
    orders = counted(monkeypatch, tree, "elimination_order")
    error = raised("too-large", network(**variables).solve, "MAP(*)")
    assert "--method sample" in str(error) and len(orders) < 5


def test_long_exact_numbers_have_limits(monkeypatch):
    model = chain(40, "0." + "9" * 100)
    rate = Fraction(8, 10) - Fraction(1, 10**100)
    limit = Fraction(1, 5) / (1 - rate)
    expected = limit + (Fraction(3, 10) - limit) * rate**39
    assert model.solve("P(X39 = true)", fractions=True).value == expected
    monkeypatch.setattr(limits, "ANSWER_DIGITS", 50_000)
    assert "50,000 digits" in str(raised("too-large", model.solve, "P(*)", fractions=True))
    monkeypatch.setattr(limits, "LONG_WORK", 9_000)
    assert "9,000 digits" in str(raised("too-large", model.solve, "P(X39)", fractions=True))


def test_the_pieces_of_a_map_have_limits(monkeypatch):
    monkeypatch.setattr(limits, "SQUARED_DEGREES", 99)
    error = raised("too-large", chain(20, "1 - a", a="0.3").solve, "MAP(*)", method="symbolic")
    assert "limit of 99." in str(error)
    monkeypatch.setattr(limits, "LONG_WORK", 2_000)
    monkeypatch.setattr(polynomials, "LONG_NUMBER", 10)
    error = raised("too-large", chain(20, "1 - a", a="0.3").solve, "MAP(*)", method="symbolic")
    assert "2,000 digits" in str(error)


def test_only_roots_near_a_piece_are_sought():
    cubic, ends = fmpq_poly([-2, 0, 0, 1]), [roots.Real(Fraction(x)) for x in (0, 1, 2)]
    (root,) = roots.Roots().of(cubic, (ends[1], ends[2]))
    assert float(root.near) == pytest.approx(2 ** (1 / 3))
    assert (
        roots.Roots().of(cubic, (ends[0], root))
        == [root]
        == roots.Roots().of(cubic, (root, ends[2]))
    )
    assert roots.Roots().of(cubic, (ends[0], ends[1])) == []


@pytest.mark.parametrize("limit", ["NAMED_TERMS", "NAMED_SUBEXPRESSIONS"])
def test_a_long_formula_is_refused_before_any_of_it_is_written(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100)
    model, written = chain(200, "s", s="0.9"), counted(monkeypatch, Algebra, "expanded")
    assert "than 100 " in str(raised("too-large", model.solve, "P(X199)", method="symbolic"))
    assert not written


def test_polynomials_are_assembled_as_sympy_would():
    values = dict.fromkeys(["z", "a", "B", "a10", "a2"], "0.5")
    formulas = ["z", "1 - z", "z * a / 2", "z^2 * B - a10 * a2 / 3 + a / 7", "(z + a2 + B) / 3"]
    algebra = Algebra(network(values, X={"p": "z"}).compiled.binding, list(values))
    for formula in formulas:
        number = network(values, X={"p": formula}).runtime.distributions[0].table.exact[0]
        assert algebra.expanded(algebra.lift(number).numerator) == sympy.expand(
            sympy.sympify(formula)
        )


@pytest.mark.parametrize("shapes", [((9, 2, 3), (9, 3, 2)), ((7, 3), (3, 5)), ((1, 40), (40, 1))])
def test_a_product_in_pieces(shapes):
    left, right = (np.arange(math.prod(shape)).reshape(shape) for shape in shapes)
    sizes = []

    def product(a, b):
        sizes.append(a.size * b.shape[-1])
        return a @ b

    assert (in_pieces(product, 6, left, right) == left @ right).all()
    assert max(sizes) <= max(6, left.shape[-1])

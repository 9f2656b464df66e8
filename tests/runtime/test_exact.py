"""The exact method where doubles, memory or recursion could fail it."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from support import child, example, grid, network, raised

import uncertc
from uncertc.runtime import limits
from uncertc.runtime.discrete import engine
from uncertc.runtime.plan import plan

METHODS = [
    {},
    {"fractions": True},
    {"sampler": "weighting", "seed": 1},
    {"sampler": "gibbs", "seed": 1},
]


def many_observations():
    variables = {f"F{i}": child("C", 0.9, 0.01) for i in range(400)}
    variables |= {f"G{i}": child("C", 0.01, 0.9) for i in range(400)}
    return network(C={"p": 0.3}, **variables), dict.fromkeys(variables, True)


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_400_observations_each_way_cancel(options):
    model, evidence = many_observations()
    answer = model.solve("P(C = true)", evidence, **options)
    assert answer.numeric() == pytest.approx(0.3, abs=1e-14 + 5 * (answer.stderr or 0))


def test_every_query_is_right_under_underflow():
    model, evidence = many_observations()
    assert model.solve("P(*)", evidence).value["C"]["true"] == pytest.approx(0.3, abs=1e-14)
    assert model.solve("loglik()", evidence).value == pytest.approx(
        400 * math.log(0.009), rel=1e-14
    )
    assert model.solve("MAP(*)", evidence).value == {
        "states": {"C": "false"},
        "p": pytest.approx(0.7),
    }


def test_underflow_within_one_chain_of_messages():
    """A zero kills the likely branch only after the other has fallen below 1e-308."""
    copies = {f"X{i}": {"is": f"X{i - 1}"} for i in range(1, 60)}
    sensors = {f"S{i}": child(f"X{i}", 1, "1e-20") for i in range(60)}
    model = network(X0={"p": 0.5}, Last=child("X59", 0, 0.5), **copies, **sensors)
    evidence = dict.fromkeys([*sensors, "Last"], True)
    assert model.solve("P(*)", evidence).value["X0"] == {"true": 0.0, "false": 1.0}
    assert model.solve("loglik()", evidence).value == pytest.approx(
        math.log(0.25) - 1200 * math.log(10)
    )


def test_a_tiny_posterior_keeps_its_digits():
    model = network(A={"p": "1e-100"}, B=child("A", "1e-240", "1e-240"))
    assert model.solve("P(A = true | B)").value == pytest.approx(1e-100, rel=1e-12, abs=0)


@pytest.mark.parametrize("options", METHODS, ids=str)
def test_numbers_beyond_a_double_are_not_zero(options):
    model = network(A={"p": 0.5}, B=child("A", "3e-400", "1e-400"))
    assert model.solve("P(A = true | B)", **options).numeric() == pytest.approx(0.75, abs=0.01)
    huge = {"A": {"likelihood": {"true": "1e400", "false": "3e400"}}}
    assert model.solve("P(A = true)", huge, **options).numeric() == pytest.approx(0.25, abs=0.01)


def test_rest_that_is_zero_is_exactly_zero():
    model = network(
        A={"states": list("abcd"), "p": [0.7, 0.2, 0.1, "rest"]}, B={"p": "1 - .7 - .2 - .1"}
    )
    raised("impossible-evidence", model.solve, "P(B | A = d)")
    raised("impossible-evidence", model.solve, "P(A | B)")


@pytest.mark.parametrize(
    "query", ["P(C)", "P(*)", "MAP(C)", "loglik()", "separated(C, D)", "independent(C, D)"]
)
@pytest.mark.parametrize("method", ["exact", "symbolic", "sample"])
def test_irrelevant_impossible_evidence_is_an_error(query, method):
    model = network(A={"p": 0.3}, B={"is": "A"}, C={"p": 0.5}, D={"p": 0.5})
    raised("impossible-evidence", model.solve, query, {"A": False, "B": True}, method=method)


def test_do_comes_before_evidence():
    model = network(A={"p": 0}, B=child("A", 0.9, 0.2))
    assert model.solve("P(B = true | do(A))", {"A": True}).value == pytest.approx(0.9)
    raised("impossible-evidence", model.solve, "P(B | do(A))", {"A": False})


@pytest.mark.parametrize("options", [{}, {"fractions": True}], ids=str)
def test_ties_go_to_the_first_state_of_the_first_variable(options):
    model = network(A={"p": 0.5}, B={"is": "not A"})
    assert model.solve("MAP(A, B)", **options).value["states"] == {"A": "true", "B": "false"}
    assert model.solve("MAP(B, A)", **options).value["states"] == {"B": "true", "A": "false"}
    rounded = network(
        A={"p": 0.4}, B={"states": list("xyz"), **child("A", [0.75, 0.25, 0], [0.5, 0.25, 0.25])}
    )
    assert rounded.solve("MAP(*)", **options).value["states"] == {"A": "true", "B": "x"}


def test_a_noisy_or_and_a_gate_of_200_causes():
    names = [f"X{i}" for i in range(200)]
    effect = {"noisy_or": {"causes": dict.fromkeys(names, 0.3), "leak": 0.01}}
    model = network(E=effect, G={"is": " or ".join(names)}, **{name: {"p": 0.01} for name in names})
    value = model.solve().value
    assert value["E"]["false"] == pytest.approx(0.99 * 0.997**200)
    assert value["G"]["false"] == pytest.approx(0.99**200)
    assert model.solve("MAP(* | not E)").value["p"] == pytest.approx((0.99 / 0.997) ** 200)


def test_a_long_chain_needs_no_recursion():
    model = network(X0={"p": 1}, **{f"X{i}": child(f"X{i - 1}", 0.999, 0) for i in range(1, 3001)})
    assert model.solve().value["X3000"]["true"] == pytest.approx(0.999**3000)
    assert model.solve("P(X3000 = true)", fractions=True).value == Fraction(999, 1000) ** 3000


def test_a_variable_with_one_state():
    model = network(A={"states": ["only"], "p": [1]}, B={"given": ["A"], "table": {"only": 0.3}})
    for options in METHODS:
        assert model.solve(**options).numeric()["B"]["true"] == pytest.approx(0.3, abs=0.01)


def test_irrelevant_variables_are_pruned():
    model = network(**grid(40))
    assert model.cost("P(X0_1)").steps == 1
    assert model.solve("P(X0_2 = true)", {"X0_0": True}).value == pytest.approx(0.7**2 + 0.3**2)
    wall = {f"X{i}_1": True for i in range(40)} | {"X39_39": True}
    assert model.cost("P(X5_0)", wall).largest_cells < 100


def test_a_plan_that_cannot_fit_is_refused_with_its_size(monkeypatch):
    assert "--method sample" in str(raised("too-large", network(**grid(60)).solve, "P(X59_59)"))
    monkeypatch.setattr(limits, "UNCHECKED_BYTES", 0)
    monkeypatch.setattr(limits, "plan_memory", lambda: 1000)
    model = network(**grid(8))
    error = raised("too-large", model.solve, "P(X7_7)")
    assert f"{model.cost('P(X7_7)').largest_cells:,} cells" in str(error)


def test_marginals_that_do_not_fit_together_are_solved_apart(monkeypatch):
    roots = {f"R{i}": {"p": 0.5} for i in range(12)}
    pairs = {f"C{i}_{j}": {"is": f"R{i} and R{j}"} for i in range(12) for j in range(i)}
    monkeypatch.setattr(limits, "UNCHECKED_BYTES", 0)
    monkeypatch.setattr(limits, "plan_memory", lambda: 2000)
    value = network(**roots, **pairs).solve("P(*)", {"C1_0": True}).value
    assert [value[name]["true"] for name in ("R0", "R5", "C5_0", "C7_5")] == [1, 0.5, 0.5, 0.25]


def test_plans_are_cached_by_which_variables_are_observed(monkeypatch):
    searches = []
    find_tree = plan.find_tree
    monkeypatch.setattr(plan, "find_tree", lambda *args: searches.append(1) or find_tree(*args))
    monkeypatch.setattr(engine, "CACHED_PLANS", 2)
    model = example("alarm")
    for evidence in (
        {"JohnCalls": True},
        {"JohnCalls": False},
        {"MaryCalls": True},
        {"JohnCalls": "t"},
    ):
        model.solve("P(*)", evidence, set={"b": 0.1})
    assert len(searches) == 2
    model.solve("P(*)", {"Alarm": True})
    model.solve("P(*)", {"MaryCalls": True})
    assert len(searches) == 4


def test_one_model_serves_threads_and_pickles():
    model = example("alarm")
    priors = [Fraction(i, 200) for i in range(200)]
    with ThreadPoolExecutor(4) as pool:
        found = list(
            pool.map(lambda b: model.solve("P(*)", set={"b": b}).value["Burglary"]["true"], priors)
        )
    assert found == pytest.approx(priors)
    assert all(outcome.passed for outcome in pickle.loads(pickle.dumps(model)).test())


def test_separation_counts_soft_evidence_as_an_observed_child():
    model = example("alarm")
    soft = {"Alarm": {"likelihood": {True: 2, False: 1}}}
    assert model.solve("separated(Burglary, Earthquake)", soft).value is False
    assert model.solve("separated(JohnCalls, MaryCalls)", soft).value is False
    assert model.solve("separated(JohnCalls, MaryCalls)", {"Alarm": True}).value is True
    assert (
        model.solve("separated((Burglary, Earthquake), (JohnCalls, MaryCalls) | Alarm)").value
        is True
    )
    assert model.solve("separated(Burglary, Earthquake | JohnCalls, do(Alarm))").value is True


def test_independence_is_decided_in_exact_arithmetic():
    barely = network(A={"p": 0.5}, B=child("A", "0.3 + 1e-30", 0.3), C=child("A", "0.1 + 0.2", 0.3))
    assert barely.solve("independent(A, B)").value is False
    assert barely.solve("independent(A, C)").value is True


def test_an_independence_over_too_many_states_is_refused():
    names = [f"X{i}" for i in range(40)]
    model = network(Y={"is": " or ".join(names)}, **{name: {"p": 0.5} for name in names})
    assert model.solve(f"separated(({', '.join(names)}), Y)").value is False
    with pytest.raises(uncertc.NoAnswerError, match="too-large"):
        model.solve(f"independent(({', '.join(names)}), Y)")

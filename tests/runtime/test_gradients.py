"""`gradient`: against the symbolic answer, enumeration and hand calculation."""

import random
from fractions import Fraction

import pytest
import sympy
from judge import DECLARED, Question, RandomModel
from support import child, example, model, network, raised

import uncertc

R = sympy.Rational


def derivatives(loaded, query, evidence=None):
    """Of the symbolic answer, by sympy."""
    answer = loaded.solve(query, evidence, method="symbolic")
    formula = answer.value["utility"] if isinstance(answer.value, dict) else answer.value
    for name, expression in reversed(answer.definitions):
        formula = formula.xreplace({name: expression})
    point = {symbol: R(loaded.parameters[name].value) for name, symbol in loaded.symbols.items()}
    return {name: formula.diff(symbol).subs(point) for name, symbol in loaded.symbols.items()}


def assert_gradient(loaded, query, evidence=None):
    expected, asked = derivatives(loaded, query, evidence), f"gradient({query})"
    near = pytest.approx({name: float(x) for name, x in expected.items()}, rel=1e-10, abs=1e-13)
    assert loaded.solve(asked, evidence).value == near
    assert loaded.solve(asked, evidence, method="symbolic").numeric() == near
    exact = loaded.solve(asked, evidence, fractions=True)
    assert exact.numeric() == near
    assert all(exact.value[name] == x for name, x in expected.items() if x.is_Rational)


def random_queries(seed, **options):
    random_model = RandomModel(seed, joint=seed % 5 == 0, **options)
    question = Question(random_model)
    if not sum(p for _, p in question.worlds()):
        return random_model, question, []
    event = f"({question.event.text}) and true"
    return random_model, question, [question.text("P", event), question.text("loglik", "")]


@pytest.mark.parametrize("seed", range(25))
def test_a_network_against_its_symbolic_answer(seed):
    random_model, question, queries = random_queries(seed, parameters=True)
    loaded = uncertc.load(random_model.document)
    assert loaded.symbols.keys() == DECLARED.keys()
    for query in queries:
        assert_gradient(loaded, query, question.evidence)


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("airport", "MEU()"),
        ("boiler-inspection", "VOI(Crack)"),
        ("boiler-inspection", "P(Crack = deep)"),
        ("cart", "loglik()"),
        ("flu", "Bel(allergy)"),
        ("flu", "conflict()"),
        ("measles", "CF(measles)"),
        ("meningitis", "P(Meningitis = true | StiffNeck)"),
        ("stopping-distance", "crisp(distance)"),
        ("stopping-distance", "degree(speed is slightly fast)"),
        ("umbrella", "P(Rain@1 = true)"),
        ("umbrella", "loglik()"),
    ],
)
def test_every_kind_against_its_symbolic_answer(name, query):
    assert_gradient(example(name), query)


def test_readings_noisy_causes_powers_and_derived_parameters():
    reading = {"true": {"mean": "3 * m", "sd": "s"}, "false": {"mean": 0, "sd": 1}}
    loaded = network(
        {"m": 0.7, "s": 1.5, "w": 0.3, "half": "w / 2", "x": 1.2},
        A={"p": "w ^ m"},
        B={"noisy_or": {"causes": {"A": "w"}, "leak": "half"}},
        T={"given": ["B"], "normal": reading},
    )
    assert list(loaded.solve("gradient(loglik())").value) == ["m", "s", "w", "x"]
    for query in ("P(A = true)", "loglik()"):
        assert_gradient(loaded, query, {"T": "x"})


def test_a_parameter_that_cancels_has_a_derivative_of_exactly_zero():
    loaded = network({"a": 0.3, "k": 0.7}, A={"p": "a"}, B=child("A", "0.9 * k", "0.2 * k"))
    assert loaded.solve("gradient(P(A = true | B))").value["k"] == 0


def balanced(prior):
    """Evidence of probability 1e-1000 that favours neither state."""
    signs = {f"S{i}": child("H", *[0.1, 1e-49][:: 1 if i < 20 else -1]) for i in range(40)}
    return {"H": {"p": prior}, **signs}, dict.fromkeys(signs, True)


def test_under_underflow():
    variables, evidence = balanced("h")
    loaded = network({"h": 0.25}, **variables)
    assert loaded.solve("gradient(P(H = true))", evidence).value == {"h": pytest.approx(1)}
    variables, evidence = balanced(0.25)
    cells = network(**variables).solve("gradient(P(H = true))", evidence).value
    assert cells["P(H = true)"] == pytest.approx(1)
    assert cells["P(S0 = true | H = false)"] == pytest.approx(-0.25 * 0.75 / 1e-49)
    assert cells["P(S0 = true | H = true)"] == pytest.approx(0.25 * 0.75 / 0.1)
    assert "0.25" in network(**variables).explain("gradient(P(H = true))", evidence).text()


def test_a_reading_whose_densities_are_beyond_doubles():
    reading = {"true": {"mean": "m", "sd": 1}, "false": {"mean": -100, "sd": 1}}
    loaded = network({"m": 100}, A={"p": 0.5}, T={"given": ["A"], "normal": reading})
    assert loaded.solve("gradient(P(A = true))", {"T": 0}).value["m"] == pytest.approx(-25)


def varied(rows, name, index, state):
    """The tables with one cell as the parameter t, and the rest of its row in proportion."""
    row = list(rows[name][index])
    rest = 1 - row[state]
    shares = [x / rest if rest else Fraction(1, len(row) - 1) for x in row]
    moved = ["t" if i == state else f"({share}) * (1 - t)" for i, share in enumerate(shares)]
    return rows | {name: [moved if i == index else own for i, own in enumerate(rows[name])]}


def chain_of(rows, parameters=None):
    variables = {"A": {"states": list("xyz"), "p": rows["A"][0]}}
    for parent, name in ("AB", "BC"):
        variables[name] = {"states": list("xyz"), "given": [parent], "table": rows[name]}
    return network(parameters, **variables)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("query", ["P(A = x or B = y | C != z)", "loglik(| C = x)"])
def test_each_cell_against_a_parameter_in_its_place(seed, query):
    rng, tenth = random.Random(seed), Fraction(1, 10)
    choices = [(2, 3, 5), (7, 0, 3), (10, 0, 0), (1, 8, 1), (4, 4, 2)]
    rows = {n: [[x * tenth for x in rng.choice(choices)] for _ in range(3)] for n in "ABC"}
    rows["A"], expected = rows["A"][:1], {}
    for name, parent in zip("ABC", " AB", strict=True):
        for i, row in enumerate(rows[name]):
            for j, cell in enumerate(row):
                moved = chain_of(varied(rows, name, i, j), {"t": cell})
                given = f" | {parent} = {'xyz'[i]}" * (name != "A")
                expected[f"P({name} = {'xyz'[j]}{given})"] = derivatives(moved, query)["t"]
    exact = chain_of(rows).solve(f"gradient({query})", fractions=True).value
    assert exact == {cell: slope for cell, slope in expected.items() if slope}
    assert sorted(map(abs, exact.values()), reverse=True) == list(map(abs, exact.values()))
    near = dict.fromkeys(expected, 0) | chain_of(rows).solve(f"gradient({query})").value
    assert near == pytest.approx({cell: float(x) for cell, x in expected.items()}, abs=1e-13)


def test_cells_beside_one_that_is_nearly_certain():
    loaded = network(A={"states": list("xyz"), "p": ["rest", "1e-30", "3e-30"]})
    assert loaded.solve("gradient(P(A = y))").value["P(A = x)"] == pytest.approx(-0.25)


def test_a_row_of_two_is_listed_by_its_true_state():
    loaded = network(A={"states": ["no", "yes"], "p": [0.4, 0.6]})
    assert loaded.solve("gradient(P(A = no))").value == {"P(A = yes)": pytest.approx(-1)}


def test_the_cells_of_a_joint_table_are_one_row():
    table = {"true, true": 0.1, "true, false": 0.2, "false, true": 0.3, "false, false": 0.4}
    loaded = model("joint", variables={"A": {}, "B": {}}, table=table)
    cells = loaded.solve("gradient(P(A = true))", fractions=True).value
    assert cells["P(A = true, B = true)"] == R(7, 9)
    assert cells["P(A = false, B = false)"] == R(-1, 2)


def test_what_cannot_be_ranked_is_said():
    loaded = network(A={"p": 0.5}, B={"noisy_or": {"causes": {"A": 0.8}}})
    answer = loaded.solve("gradient(P(B = true))")
    assert answer.value == pytest.approx({"P(A = true)": 0.8})
    assert "weights of B" in answer.warnings[0].message
    raised("bad-query", example("two-experts").solve, "gradient(conflict())")


@pytest.mark.parametrize("options", [{}, {"fractions": True}, {"method": "symbolic"}], ids=str)
def test_a_kink_and_a_jump_have_no_derivative(options):
    rules = [{"if": "a and b", "then": "h", "cf": "c"}]
    parameters, evidence = {"x": 0.6, "y": 0.6, "c": 0.5}, {"a": "x", "b": "y"}
    loaded = model("certainty", parameters=parameters, rules=rules, evidence=evidence)
    answer = loaded.solve("gradient(CF(h))", **options)
    assert answer.numeric() == {"x": None, "y": None, "c": 0.6}
    assert "slope of 0.5 below and 0 above" in answer.warnings[0].message
    gated = model("certainty", parameters=parameters, rules=rules, evidence=evidence, threshold=0.6)
    answer = gated.solve("gradient(CF(h))", {"b": 1}, **options)
    assert answer.numeric() == {"x": None, "y": 0, "c": 0}
    assert [(w.code, "jumps" in w.message) for w in answer.warnings] == [("no-derivative", True)]


def test_where_pieces_meet_smoothly_or_the_range_ends():
    assert example("airport").solve("gradient(MEU())", set={"flight": 120}).value["flight"] is None
    fuzzy = example("stopping-distance")
    assert fuzzy.solve("gradient(degree(speed is very fast))", set={"v": 70}).value == {"v": 0}
    measles = example("measles").solve("gradient(CF(measles))", set={"r": 1})
    assert measles.value["r"] == pytest.approx(0.48)


def test_an_infinite_slope_and_a_number_on_a_cut():
    answer = network({"t": 0}, A={"p": "t ^ 0.5"}).solve("gradient(P(A = true))")
    assert answer.value == {"t": None} and "infinite" in answer.warnings[0].message
    level = {"states": ["low", "high"], "cuts": [2], "p": [0.3, 0.7]}
    loaded = network({"x": 2}, L=level, A={"given": ["L"], "table": [0.1, 0.6]})
    assert loaded.solve("gradient(P(A = true))", {"L": "x"}).value == {"x": None}
    assert loaded.solve("gradient(P(A = true))", {"L": "x + 1"}).value == {"x": 0}


@pytest.mark.parametrize("options", [{}, {"fractions": True}], ids=str)
@pytest.mark.parametrize("parameters", [{}, {"t": 0.5}], ids=str)
def test_impossible_evidence(parameters, options):
    loaded = network(parameters, A={"p": 0.5}, B={"p": 0})
    raised("impossible-evidence", loaded.solve, "gradient(P(A = true | B))", **options)

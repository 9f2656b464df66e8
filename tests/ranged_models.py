"""Small models whose parameters have ranges."""

import pytest
from judge import Question, RandomModel
from support import model, network

import uncertc
from uncertc.runtime.answers import numbers_in


def ranged(value, low=0, high=1):
    return {"value": value, "range": [low, high]}


def curve(formula, **parameters):
    return network(parameters or {"t": ranged("1/4")}, A={"p": formula})


def exactly(loaded, query, evidence=None):
    """In exact numbers, having checked that the exact method agrees."""
    answer = loaded.solve(query, evidence, fractions=True)
    near = numbers_in(loaded.solve(query, evidence).value)
    assert near == pytest.approx(numbers_in(answer.numeric()), rel=1e-12, abs=1e-14)
    return answer.value


def value_at(loaded, query, evidence, point):
    try:
        return numbers_in(loaded.solve(query, evidence, set=point).value)[0]
    except uncertc.UncertcError:
        return None


def random_case(seed):
    random_model = RandomModel(seed, parameters=True, size=4)
    question = Question(random_model)
    query = question.text("P", f"({question.event.text}) and true")
    if not sum(p for _, p in question.worlds()):
        return random_case(seed + 1000)
    return uncertc.load(random_model.document), query, question.evidence


def gamble(worths, **parameters):
    return model(
        "network",
        parameters=parameters or {"t": ranged("1/4")},
        variables={"X": {"p": 0.5}},
        decisions={"D": {"options": list(worths)}},
        utilities={"U": {"given": ["D"], "table": worths}},
    )

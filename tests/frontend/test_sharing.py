"""One loaded model in several threads, and in other processes."""

import copy
import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import product

import pytest
from support import child, example, network, raised

import uncertc
from uncertc.runtime.batches import choice, repeats

METHODS = [{}, {"method": "symbolic"}, {"samples": 100, "seed": 1}]
ONE_OF_EACH_KIND = list({example(name).kind: name for name in uncertc.examples()}.values())


def together(work, threads=3):
    """`work(n)` in each thread, with turns as short as the interpreter allows."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, range(threads)))
    finally:
        sys.setswitchinterval(usual)


def everything(model, turn=0):
    """Each method's answer or refusal, a derivation, and a copy that is made meanwhile."""
    query, found = model.queries[0], {}
    for options in METHODS[turn:] + METHODS[:turn]:
        try:
            found[str(options)] = repr(model.solve(query, **options))
        except uncertc.NoAnswerError as error:
            found[str(options)] = error.code
        found["copy"] = pickle.loads(pickle.dumps(model)).title
    return found | {"steps": model.explain(query).text()}


@pytest.mark.parametrize("name", ONE_OF_EACH_KIND)
def test_threads_find_what_one_does_alone(name):
    alone = everything(example(name))
    assert together(partial(everything, example(name))) == [alone] * 3


def test_threads_move_to_a_circuit_together_and_score_meanwhile(monkeypatch):
    monkeypatch.setattr(repeats, "FIRST_PATIENCE", 0)
    monkeypatch.setattr(choice, "IMPORT_TIME", 0)
    monkeypatch.setattr(choice.Choice, "price", 0)
    model = network(A={"p": 0.5}, B=child("A", 0.9, 0.1), C=child("A", 0.8, 0.4))
    by_bayes = dict(
        zip(product([True, False], repeat=2), [18 / 19, 3 / 4, 2 / 11, 1 / 28], strict=True)
    )
    columns = dict(zip("BC", map(list, zip(*by_bayes, strict=True)), strict=True))

    def work(_):
        for _ in range(40):
            for (b, c), expected in by_bayes.items():
                assert abs(model.solve("P(A = true)", {"B": b, "C": c}).value - expected) < 1e-12
        return model.score(columns, "P(A)")["A=true"]

    assert together(work) == [pytest.approx(list(by_bayes.values()))] * 3
    assert any(habit.program for habit in model.compiled.solver._habits.values())
    assert copy.deepcopy(model).solve("P(B = true)").value == pytest.approx(0.5)


def test_threads_get_the_same_default_query():
    model = network(A={"p": 0.25})
    for query in together(lambda _: model.queries[0]):
        assert model.solve(query).value["A"]["true"] == 0.25


@pytest.mark.parametrize("name", uncertc.examples())
def test_a_used_model_and_its_results_are_copied(name):
    derivation = (model := example(name)).explain(model.queries[0], announce=lambda text: None)
    for copied in (lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy):
        twin, query, steps = copied((model, model.queries[0], derivation))
        assert repr(twin.solve(query)) == repr(steps.answer) == repr(derivation.answer)
        assert steps.text() == derivation.text()


def test_answers_and_errors_come_back_from_a_pool_of_processes():
    model = network(A={"p": 0.25})
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(model.solve, model.queries[0]).result().value["A"]["true"] == 0.25
        error = raised("unknown-name", pool.submit(model.solve, "P(AA)").result)
    assert type(error) is uncertc.QueryError and "'AA'" in str(error)

"""Every method against brute force, on seeded random models."""

import random
from fractions import Fraction

import pytest
import sympy
from judge import DECLARED, RandomModel, flat
from support import raised

import uncertc
from uncertc.runtime.discrete import closed_form, factors
from uncertc.runtime.plan import plan, tree
from uncertc.runtime.plan.arithmetic import Floats
from uncertc.runtime.symbolic import rivals


def setting(seed, **options):
    source = RandomModel(seed, joint=seed % 5 == 0, **options)
    return uncertc.load(source.document), source.question()


def assert_close(found, expected):
    assert list(flat(found)) == list(flat(expected))
    assert flat(found) == pytest.approx(
        {k: v if isinstance(v, str) else float(v) for k, v in flat(expected).items()}, abs=1e-12
    )


def check_exact(seed):
    model, question = setting(seed, parameters=seed % 2)
    for text, expected in question.answers().items():
        if expected is None:
            raised("impossible-evidence", model.solve, text, question.evidence)
        else:
            assert_close(model.solve(text, question.evidence).value, expected)


@pytest.mark.parametrize("seed", range(300))
def test_exact(seed):
    check_exact(seed)


@pytest.mark.parametrize("seed", range(300, 400))
def test_exact_by_the_paths_that_large_models_take(seed, monkeypatch):
    monkeypatch.setattr(factors, "DIRECT_CELLS", 1)
    monkeypatch.setattr(plan, "GATHER_CELLS", 0)
    monkeypatch.setattr(tree, "ROTATION_COST", 30)
    monkeypatch.setattr(Floats, "TRUSTED_TOTAL", 1e9 if seed % 3 else 1e-250)
    check_exact(seed)


@pytest.mark.parametrize("seed", range(400, 500))
def test_fractions(seed):
    model, question = setting(seed, parameters=seed % 2)
    for text, expected in question.answers().items():
        if expected is None:
            raised("impossible-evidence", model.solve, text, question.evidence, fractions=True)
        elif text.startswith("loglik"):
            found = model.solve(text, question.evidence, fractions=True).value
            assert sympy.exp(found) == sum(p for _, p in question.worlds())
        else:
            assert model.solve(text, question.evidence, fractions=True).value == expected


def substituted(expression, answer, point):
    known = {sympy.Symbol(name): sympy.Rational(value) for name, value in point.items()}
    for name, definition in answer.definitions:
        known[name] = definition.xreplace(known)
    return expression.xreplace(known)


@pytest.mark.parametrize("seed", range(500, 600))
def test_symbolic_at_random_parameter_values(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(closed_form, "EXPANDED_TERMS", 1)
        monkeypatch.setattr(rivals, "MOST_RIVALS", 1)
    model, question = setting(seed, parameters=True)
    free, rng = ["a"] if seed % 2 else ["a", "b"], random.Random(seed)
    points = [
        DECLARED | {name: Fraction(rng.randint(1, 99), 100) for name in free} for _ in range(3)
    ]
    truths = [(point, question.answers(point)) for point in (DECLARED, *points)]
    for text, declared in truths[0][1].items():
        if declared is None:
            raised("impossible-evidence", model.solve, text, question.evidence, free=free)
            continue
        answer = model.solve(text, question.evidence, free=free)
        is_best = text.startswith("MAP")
        assert not is_best or answer.value["states"] == declared["states"]
        for point, expected in truths:
            if not all(substituted(relation, answer, point) for relation in answer.valid_when):
                assert is_best and len(free) > 1 and point is not DECLARED
                continue
            found = {
                k: substituted(v, answer, point)
                for k, v in flat(answer.value).items()
                if not isinstance(v, str)
            }
            wanted = {k: float(flat(expected[text])[k]) for k in found}
            assert {k: float(v) for k, v in found.items()} == pytest.approx(wanted, abs=1e-12)
            by_numpy = flat(answer.function()(*(point[name] for name in free)))
            assert {k: by_numpy[k] for k in found} == pytest.approx(wanted, abs=1e-10)


@pytest.mark.parametrize("seed", range(600, 750))
def test_independence(seed):
    source = RandomModel(seed, joint=seed % 5 == 0, size=4, parameters=seed % 2)
    model, question = uncertc.load(source.document), source.question()
    x, y, *given = source.rng.sample(list(source.states), source.rng.randint(2, 3))
    question.conditions += given
    text = question.text("independent", f"{x}, {y}")
    if not any(p for _, p in question.worlds()):
        raised("impossible-evidence", model.solve, text, question.evidence)
        return
    expected = question.independent(x, y, given)
    for method in ("exact", "symbolic", "sample"):
        answer = model.solve(text, question.evidence, method=method)
        assert answer.value is expected
        assert all(substituted(relation, answer, DECLARED) for relation in answer.valid_when)


@pytest.mark.parametrize("sampler", [None, "rejection", "weighting", "gibbs"])
def test_sampled_intervals_hold_the_truth_about_95_times_in_100(sampler):
    covered, refused, asked = [], 0, 0
    for seed in range(1000, 1130):
        model, question = setting(seed)
        for i, (text, expected) in enumerate(question.answers().items()):
            options = {
                "method": "sample",
                "sampler": sampler,
                "samples": 6000,
                "seed": 10 * seed + i,
            }
            if expected is None:
                with pytest.raises(uncertc.NoAnswerError):
                    model.solve(text, question.evidence, **options)
                continue
            try:
                asked += text.startswith("P")
                answer = model.solve(text, question.evidence, **options)
            except uncertc.NoAnswerError as error:
                assert error.code == "sampler-refused"
                refused += text.startswith("P")
                continue
            errors, truths = flat(answer.stderr), flat(expected)
            for key, found in flat(answer.value).items():
                if isinstance(found, str):
                    assert found == truths[key]
                    continue
                miss = abs(found - truths[key])
                assert miss <= 5 * errors[key] + 1e-12, (seed, text, key)
                if 0 < truths[key] < 1:
                    covered.append(miss <= 1.96 * errors[key])
    assert refused < 0.03 * asked
    assert 0.93 < sum(covered) / len(covered) < 0.975

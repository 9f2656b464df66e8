"""Large fuzzy systems, and the shortcuts that they take."""

import math
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pytest
from small_systems import crisp, one_set, system
from support import raised

from uncertc.runtime.fuzzy import forms, shapes
from uncertc.runtime.scalars import Scalars


def gaussians(bells, strengths, span, **inference):
    terms = {f"t{i}": {"gaussian": {"mean": m, "sd": s}} for i, (m, s) in enumerate(bells)}
    rules = [f"if x is on then y is t{i} with {w}" for i, w in enumerate(strengths)]
    return system(rules, 1, inference, y={"range": span, "terms": terms})


@pytest.mark.parametrize(("implication", "cut"), [("min", np.minimum), ("product", np.multiply)])
@pytest.mark.parametrize("seed", range(14))
def test_gaussians_against_a_grid(seed, implication, cut):
    rng = random.Random(seed)
    bells = [(rng.randint(-3, 13), rng.choice([0.3, 1, 1, 4, 1e6])) for _ in range(1 + seed % 7)]
    strengths = [rng.choice([1, 0.5, 0.5, 0.07, 1e-9]) for _ in bells]
    x = (np.arange(200_000) + 0.5) / 20_000
    sets = [np.exp(-(((x - m) / s) ** 2) / 2) for m, s in bells]
    degrees = cut(sets, np.c_[strengths]).max(axis=0)
    found = crisp(gaussians(bells, strengths, [0, 10], implication=implication))
    assert found == pytest.approx(x @ degrees / degrees.sum(), abs=5e-9)


@pytest.mark.parametrize("start", [0, 1, 8, 30])
def test_the_tail_of_a_gaussian_to_the_last_digits(start):
    mean = math.sqrt(2 / math.pi) * math.exp(-(start**2) / 2) / math.erfc(start / math.sqrt(2))
    within = 1e-14 + 1e-15 * start**2  # as the formula above magnifies its own rounding
    assert crisp(gaussians([(0, 1)], [1], [start, 100])) == pytest.approx(mean, rel=within, abs=0)


def test_threads_share_one_model_and_its_copy():
    loaded = gaussians([(2, 1), (5, 2), (9, 1)], [1, 0.5, 0.8], [0, 10])
    points = [i / 40 for i in range(1, 41)]
    alone = [crisp(pickle.loads(pickle.dumps(loaded)), set={"p": p}) for p in points]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda p: crisp(loaded, set={"p": p}), points)) == alone


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(1) or function(*args))
    return calls


@pytest.mark.parametrize("inference", [{}, {"aggregation": "sum"}, {"implication": "product"}])
def test_many_gaussian_terms_take_work_in_proportion(monkeypatch, inference):
    bells = [(i, 0.5) for i in range(101)]
    loaded = gaussians(bells, [0.5] * 101, [0, 100], **inference)
    calls = counted(monkeypatch, forms.Curved, "evaluate")
    assert crisp(loaded) == pytest.approx(50, abs=1e-12)
    assert len(calls) < 10 * len(bells)


def test_a_long_list_of_points_is_searched_and_not_walked():
    class Counting(Decimal):
        looks = 0

        def __lt__(self, other):
            Counting.looks += 1
            return Decimal(self) < other

    corners = (shapes.Corner(Decimal(i), *[Decimal(i % 2)] * 3, False) for i in range(1000))
    degree = shapes.Polyline(tuple(corners)).degree(Counting("998.25"), Scalars(None))
    assert degree == Decimal("0.25") and Counting.looks < 20


def test_a_long_list_of_points_is_sampled():
    saw = one_set({"points": [[f"{i}/200", i % 2] for i in range(2001)]})
    answer = saw.solve("crisp(y)", method="sample", samples=50_000)
    assert abs(answer.value - 5) < 5 * answer.stderr < 0.1


@pytest.mark.parametrize(("hedge", "centroid"), [("indeed", 7.5), ("seldom", 5)])
def test_a_long_run_of_hedges(hedge, centroid):
    """They tend to a step at the middle of the ramp, and to a level of 1/2."""
    y = {"range": [0, 10], "terms": {"t": {"ramp": [0, 10]}}}
    loaded = system([f"if x is on then y is {f'{hedge} ' * 95}t"], 1, y=y)
    assert crisp(loaded) == pytest.approx(centroid, abs=1e-9)


@pytest.mark.parametrize("options", [{}, {"fractions": True}], ids=str)
def test_a_degree_too_faint_to_hold_is_not_taken_for_zero(options):
    y = {"terms": {"t": {"value": 1}}, "default": 0}
    raised("too-large", crisp, system([f"if x is {'very ' * 90}on then y is t"], y=y), **options)


def test_exact_numbers_that_double_in_length_with_each_hedge():
    y = {"terms": {"t": {"value": 1}}}
    loaded = system([f"if x is {'very ' * 40}on then y is t"], 0.3, y=y)
    assert crisp(loaded) == 1
    raised("too-large", crisp, loaded, fractions=True)

"""Belief functions, against sums over every choice of focal sets."""

import math
import pickle
import random
import statistics
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from support import at, example, model, points_in_each_piece, raised

from uncertc.runtime import limits
from uncertc.runtime.belief.masses import intersect, intersect_arrays, packed, table_of

RULES = ("dempster", "yager", "dubois-prade", "pcr6", "average")


def random_sources(seed, frame, count=None):
    rng, sources = random.Random(seed), []
    for _ in range(count or rng.randint(1, 4)):
        weights = Counter()
        for _ in range(rng.randint(1, 3)):
            weights[frozenset(rng.sample(frame, rng.randint(1, len(frame))))] += rng.randint(1, 5)
        sources.append({a: Fraction(w, weights.total()) for a, w in weights.items()})
    return sources


def loaded(frame, sources, rule="dempster", **sections):
    written = {
        f"s{i}": {", ".join(sorted(a)): x for a, x in s.items()} for i, s in enumerate(sources)
    }
    return model("belief", frame=frame, sources=written, combine=rule, **sections)


def combined(frame, sources, rule):
    """The masses and the conflict."""
    masses, conflict = Counter(), 0
    for choice in product(*(source.items() for source in sources)):
        sets, own = zip(*choice, strict=True)
        weight, common = math.prod(own), frozenset.intersection(*sets)
        conflict += 0 if common else weight
        if not weight:
            continue
        if rule == "average":
            for a in sets:
                masses[a] += weight / len(sets)
        elif common:
            masses[common] += weight
        elif rule == "pcr6":
            for a, mass in choice:
                masses[a] += weight * mass / sum(own)
        elif rule != "dempster":
            masses[frozenset(frame) if rule == "yager" else frozenset.union(*sets)] += weight
    return {a: mass / masses.total() for a, mass in masses.items()}, conflict


def key(frame, a):
    return "*" if len(a) == len(frame) else ", ".join(h for h in frame if h in a)


def answers(frame, masses, conflict, asked):
    bel = sum(x for a, x in masses.items() if a <= asked)
    pl = sum(x for a, x in masses.items() if a & asked)
    betp = {h: sum(x / len(a) for a, x in masses.items() if h in a) for h in frame}
    listed = ", ".join(sorted(asked))
    return {
        "m(*)": {key(frame, a): x for a, x in masses.items()},
        f"m({listed})": masses.get(asked, 0),
        f"Bel({listed})": bel,
        f"Pl({listed})": pl,
        f"interval({listed})": {"min": bel, "max": pl},
        "BetP(*)": betp,
        f"BetP({listed})": sum(betp[h] for h in asked),
        "conflict()": conflict,
    }


def case(seed):
    frame = [f"h{i}" for i in range([3, 4, 5, 40, 64, 70][seed % 6])]
    sources, rule = random_sources(seed, frame), RULES[seed % 5]
    asked = frozenset(random.Random(seed).sample(frame, len(frame) * 2 // 3))
    masses, conflict = combined(frame, sources, rule)
    return loaded(frame, sources, rule), masses and answers(frame, masses, conflict, asked)


@pytest.mark.parametrize("seed", range(120))
def test_against_every_choice(seed):
    beliefs, expected = case(seed)
    if not expected:
        for method in ("exact", "symbolic", "sample"):
            raised("total-conflict", beliefs.solve, method=method)
    for query, value in expected.items():
        assert beliefs.solve(query, fractions=True).value == value
        assert beliefs.solve(query).value == pytest.approx(value, abs=1e-14)


def test_sampled_errors_are_honest():
    scores = []
    for seed in range(90):
        beliefs, expected = case(seed)
        for query, value in expected.items():
            answer = beliefs.solve(query, samples=4000, seed=seed)
            keys = answer.value if isinstance(value, dict) else [None]
            for k in list(keys)[:3]:
                found, error, truth = (
                    x[k] if k else x for x in (answer.value, answer.stderr, value)
                )
                assert error > 0 and abs(found - truth) < 5 * error
                scores += [(found - truth) / error] * (error > 0.003)
    assert 0.85 < statistics.pstdev(scores) < 1.1


def test_sampling_under_deep_conflict():
    sources = [
        {frozenset("ab"[i % 2]): Fraction(9, 10), frozenset("abc"): Fraction(1, 10)}
        for i in range(41)
    ]
    answer = loaded(list("abc"), sources).solve("Bel(a)", method="sample", seed=0)
    assert answer.sampling.guided and answer.warnings
    assert abs(answer.value - 10 / 11) < 4 * answer.stderr < 0.01
    raised("sampler-refused", loaded(list("abc"), sources).solve, sampler="rejection")


@pytest.mark.parametrize("seed", range(25))
def test_a_discounted_source_is_right_for_every_reliability(seed):
    frame, rule = list("abc"), RULES[seed % 5]
    first, *others = random_sources(seed, frame, 3)
    others[0] = {frozenset("a"): Fraction(1, 2), frozenset("abc"): Fraction(1, 2)}
    parameters = {"r": {"value": "0.5", "range": [0, 1]}}
    beliefs = loaded(frame, [first, *others], rule, parameters=parameters, reliability={"s0": "r"})
    answer = beliefs.solve(free="r")
    for r in points_in_each_piece(answer, random.Random(seed)):
        discounted = Counter({a: r * x for a, x in first.items()})
        discounted[frozenset(frame)] += 1 - r
        masses, _ = combined(frame, [discounted, *others], rule)
        found = {k: x for k, x in (at(answer, r=r) or {}).items() if x}
        assert found == {key(frame, a): x for a, x in masses.items()}


@pytest.mark.parametrize("seed", range(20))
def test_the_laws(seed):
    frame = list("abcd")
    sources = [
        {a: x * Fraction(9, 10) for a, x in s.items() if len(a) < 4}
        for s in random_sources(seed, frame, 3)
    ]

    def masses(*listed, rule="dempster"):
        found = loaded(frame, listed, rule).solve(fractions=True).value
        return {frozenset(frame if k == "*" else k.split(", ")): str(x) for k, x in found.items()}

    a, b, c = sources
    assert masses(masses(a, b), c) == masses(a, masses(b, c)) == masses(a, b, c)
    for rule in RULES:
        assert masses(a, b, c, rule=rule) == masses(c, a, b, rule=rule)
        beliefs = loaded(frame, sources, rule)
        for asked in map(", ".join, [*combinations(frame, 1), *combinations(frame, 3)]):
            bel, betp, pl = (beliefs.solve(f"{q}({asked})").value for q in ("Bel", "BetP", "Pl"))
            assert 0 <= bel <= betp + 1e-15 <= pl + 2e-15


@pytest.mark.parametrize("bits", [6, 20, 64, 65, 200])
@pytest.mark.parametrize("number", [float, Fraction])
def test_arrays_agree_with_the_dictionary(bits, number, monkeypatch):
    monkeypatch.setattr("uncertc.runtime.belief.masses._BLOCK_WORDS", 2000)
    rng = random.Random(bits)
    varying = sum(1 << i for i in {0, bits - 1, *rng.choices(range(bits), k=9)})
    left, right = (
        {rng.getrandbits(bits) & varying: number(rng.randint(1, 99)) for _ in range(40)}
        for _ in "ab"
    )
    arrays = packed(left, bits), packed(right, bits)
    assert table_of(intersect_arrays(*arrays)) == intersect(left, right)
    monkeypatch.setattr(  # so that many sets share a hash
        "uncertc.runtime.belief.bitsets._multipliers", lambda n: np.eye(n, dtype=np.uint64)[0]
    )
    assert table_of(intersect_arrays(*arrays)) == intersect(left, right)


def test_agreement_too_faint_for_doubles():
    """a survives with 1e-600 and b with twice that."""
    sources = [{"a": "1e-300", "b": "1 - 1e-300"}, {"a": "1e-300", "b": "2e-600", "c": "rest"}]
    beliefs = model("belief", frame=list("abc"), sources=dict(enumerate(sources)))
    assert beliefs.solve().value == pytest.approx({"a": 1 / 3, "b": 2 / 3})
    raised("sampler-refused", beliefs.solve, method="sample")


def test_pcr6_merges_equal_sums():
    """Thirty sources make 2^30 choices. By symmetry each hypothesis gets half."""
    sources = {i: {"ab"[i % 2]: 0.7, "ba"[i % 2]: 0.3} for i in range(30)}
    found = model("belief", frame=["a", "b"], sources=sources, combine="pcr6").solve().value
    assert found == pytest.approx({"a": 0.5, "b": 0.5})


def test_too_many_focal_sets(monkeypatch):
    monkeypatch.setattr(limits, "FOCAL_SETS", 1000)
    frame = [f"h{i}" for i in range(30)]
    sources = [{frozenset(frame) - {h}: Fraction(1, 2)} for h in frame]
    raised("too-large", loaded(frame, sources).solve)
    answer = loaded(frame, sources).solve("Pl(h0)", method="sample", seed=0)
    assert abs(answer.value - 0.5) < 4 * answer.stderr


def test_readings_and_leaving_out():
    sources = {"lab": {"readings": {"pos": {"a": 0.8}, "neg": {"b": 0.6}}}, "nurse": {"b": 0.5}}
    beliefs = model("belief", frame=["a", "b"], sources=sources, reliability={"lab": 0.5})

    def masses(**evidence):
        return beliefs.solve(evidence=evidence, fractions=True).value

    assert masses() == masses(lab=False) == {"b": Fraction(1, 2), "*": Fraction(1, 2)}
    assert masses(nurse=False) == {"*": 1}
    assert masses(lab="POS", nurse="no") == {"a": Fraction(2, 5), "*": Fraction(3, 5)}
    assert masses(lab="pos") == {"a": Fraction(1, 4), "b": Fraction(3, 8), "*": Fraction(3, 8)}
    raised("unknown-name", masses, lab=True)


def test_conflict_warns_only_above_nine_tenths_under_dempster():
    def warned(mass, rule="dempster", **options):
        sources = {"x": {"a": 1}, "y": {"b": mass}}
        answer = model("belief", frame=["a", "b"], sources=sources, combine=rule).solve(**options)
        return [warning.code for warning in answer.warnings]

    assert warned(0.9) == warned(0.99, "yager") == []
    for method in ("exact", "symbolic", "sample"):
        assert warned(0.99, method=method) == ["high-conflict"]


def test_total_conflict_names_just_the_sources_that_cause_it():
    sources = {
        "u": {"a, b": 1},
        "idle": {"a": 0.5},
        "v": {"b, c": 1},
        "w": {"a, c": 1},
        "x": {"a": 1},
    }
    error = raised("total-conflict", model("belief", frame=list("abc"), sources=sources).solve)
    assert "The sources u, v and w share" in str(error)


def test_sets_in_queries():
    flu = example("flu")
    assert flu.solve("Bel(not pneumonia)").value == flu.solve("bel(flu or cold, Allergy)").value
    assert flu.solve("Pl(*)").value == flu.solve("Bel(any)").value == pytest.approx(1)
    assert np.isclose(flu.solve("m(any)").value, 2 / 115)


@pytest.mark.parametrize("size", [9, 30, 64, 130])
def test_many_sets_are_named_in_order(size):
    """Hypotheses 8 to 49 are in most sets, so that long keys start alike."""
    rng, frame = random.Random(size), [f"h{i}" for i in range(size)]
    sources = []
    for _ in "ab":
        sets = {frozenset(rng.sample(frame, size // 2) + frame[8:50]) for _ in range(17)}
        sets |= {frozenset(frame), frozenset(frame[-1:])}
        sources.append(dict.fromkeys(sorted(sets, key=sorted), Fraction(1, len(sets))))
    masses, _ = combined(frame, sources, "dempster")
    order = sorted(masses, key=lambda a: (len(a), [h not in a for h in frame]))
    found = loaded(frame, sources).solve().value
    assert list(found) == [key(frame, a) for a in order]
    assert list(found.values()) == pytest.approx([masses[a] for a in order])


def test_a_source_for_each_of_thousands_of_hypotheses():
    """Each hypothesis survives with odds of 1 to 99 against the frame."""
    n = 2500
    sources = {f"s{i}": {f"h{i}": 0.01} for i in range(n)}
    beliefs = model("belief", frame=[f"h{i}" for i in range(n)], sources=sources)
    found = beliefs.solve().value
    assert found == pytest.approx({**{f"h{i}": 1 / (n + 99) for i in range(n)}, "*": 99 / (n + 99)})
    assert 1 - beliefs.solve("conflict()").value == pytest.approx(
        0.99**n * (n + 99) / 99, abs=1e-12
    )


@pytest.mark.parametrize("rule", RULES[:3])
def test_single_hypotheses_among_larger_sets(rule):
    """Past 64 sources, doubles keep single hypotheses apart. Fractions do not."""
    rng, frame = random.Random(0), [f"h{i}" for i in range(70)]
    sources = [
        {frozenset(rng.sample(frame[-4:], rng.randint(1, 3))): Fraction(1, 50)} for _ in range(70)
    ]
    sources[40] = {frozenset(frame[-3:]): Fraction(1, 2), frozenset(frame[-2:]): Fraction(1, 2)}
    beliefs = loaded(frame, sources, rule)
    for query in ("m(*)", "conflict()"):
        exact = beliefs.solve(query, fractions=True).numeric()
        assert beliefs.solve(query).value == pytest.approx(exact, rel=1e-12)


def test_an_underflow_on_the_way_is_noticed():
    """b falls to 1e-400, and later sources take a down to half of that."""
    against = [{"b": "1e-100", "a": "rest"}] * 4 + [{"a": "1e-100", "b": "rest"}] * 4
    sources = dict(enumerate([*against, {"a": "1/3", "b": "2/3"}]))
    beliefs = model("belief", frame=["a", "b"], sources=sources)
    assert [beliefs.solve(f"Bel({h})").value for h in "ab"] == pytest.approx([1 / 3, 2 / 3])


def test_a_shared_combination_follows_the_evidence_and_the_parameters():
    sources = {"x": {"a": "p"}, "y": {"b": 0.5}}
    beliefs = model("belief", frame=["a", "b"], parameters={"p": 0.5}, sources=sources)
    for copy in (beliefs, pickle.loads(pickle.dumps(beliefs))):
        found = [
            copy.solve("Bel(a)").value,
            copy.solve("conflict()").value,
            copy.solve("Bel(a)", {"y": False}).value,
            copy.solve("Bel(a)", set={"p": 0.8}).value,
        ]
        assert found == pytest.approx([1 / 3, 1 / 4, 1 / 2, 2 / 3])


def test_too_many_names(monkeypatch):
    monkeypatch.setattr("uncertc.runtime.limits.LISTED_CHARACTERS", 10_000)
    frame = [f"h{i}" for i in range(40)]
    beliefs = loaded(frame, [{frozenset(frame) - {h}: Fraction(1, 2)} for h in frame[:8]])
    assert "10,000 characters" in str(raised("too-large", beliefs.solve))
    assert beliefs.solve("Pl(h0)").value == 0.5

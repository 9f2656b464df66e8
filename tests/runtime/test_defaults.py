"""Default logic, against guessing every set of defaults and checking it by truth tables."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, product

import pytest
from support import example, model, raised

ATOMS = "pqrst"
WORLDS = [dict(zip(ATOMS, values, strict=True)) for values in product([True, False], repeat=5)]
EVERY = frozenset(range(len(WORLDS)))


def proposition(rng, depth):
    """Its text, and the worlds in which it is true."""
    if not depth or rng.random() < 0.55:
        atom, truth = rng.choice(ATOMS), rng.random() < 0.6
        return "not " * (not truth) + atom, frozenset(i for i in EVERY if WORLDS[i][atom] == truth)
    (a, x), (b, y) = proposition(rng, depth - 1), proposition(rng, depth - 1)
    return rng.choice(
        [(f"({a} and {b})", x & y), (f"({a} or {b})", x | y), (f"({a} -> {b})", EVERY - x | y)]
    )


def extensions(known, defaults):
    """Reiter's fixed points: each as its worlds and the defaults that it applies."""
    found = {}
    for size in range(len(defaults) + 1):
        for guess in combinations(defaults, size):
            worlds = known.intersection(*(then for _, _, then in guess))
            allowed = [
                i
                for i, (_, unless, then) in enumerate(defaults)
                if worlds & then and worlds - unless
            ]
            reached = known
            for _ in defaults:
                applied = [i for i in allowed if reached <= defaults[i][0]]
                reached = known.intersection(*(defaults[i][2] for i in applied))
            if reached == worlds:
                found[worlds] = [i for i in allowed if worlds <= defaults[i][0]]
    return found


@pytest.mark.parametrize(("nearby", "seeds"), [(64, range(400)), (2, range(200))])
def test_against_guessing_and_checking(nearby, seeds, monkeypatch):
    """With few literals counted as nearby, small theories take the shortcuts of large ones."""
    monkeypatch.setattr("uncertc.runtime.defaults.search.NEARBY", nearby)
    counts = set()
    for seed in seeds:
        rng = random.Random(seed)
        facts = [proposition(rng, 2) for _ in range(rng.randint(0, 2))]
        written, defaults = [], []
        for _ in range(rng.randint(1, 7)):
            parts = {
                k: proposition(rng, 1)
                for k in ("if", "unless", "then")
                if k == "then" or rng.random() < 0.5
            }
            written.append({k: text for k, (text, _) in parts.items()})
            absent = {"if": EVERY, "unless": frozenset(), "then": None}
            defaults.append(tuple(parts[k][1] if k in parts else absent[k] for k in absent))
        sections = {
            "facts": [*(text for text, _ in facts), *(f"{a} or not {a}" for a in ATOMS)],
            "defaults": written,
        }
        if not (known := EVERY.intersection(*(worlds for _, worlds in facts))):
            raised("contradictory-facts", model, "defaults", **sections)
            continue
        theory, expected = model("defaults", **sections), extensions(known, defaults)
        counts.add(len(expected))
        listed = [[written[i]["then"] for i in applied] for applied in sorted(expected.values())]
        assert theory.solve().value == listed, seed
        for _ in range(3):  # later queries start from what earlier ones have learnt
            text, worlds = proposition(rng, 2)
            if proved := [extension <= worlds for extension in expected]:
                verdict = "all" if all(proved) else "some" if any(proved) else "none"
                assert theory.solve(f"holds({text})").value == verdict, seed
            else:
                raised("no-extension", theory.solve, f"holds({text})")
    assert counts >= {0, 1, 2, 3}


def test_defaults_cannot_rest_on_each_other():
    defaults = [{"if": "a", "then": "b"}, {"if": "b", "then": "a"}]
    assert model("defaults", defaults=defaults).solve().value == [[]]


def test_each_justification_is_checked_on_its_own():
    """`then` and the negation of `unless` clash with each other, but neither is refuted."""
    theory = model("defaults", facts=["a or b"], defaults=[{"unless": "c", "then": "a -> c"}])
    assert theory.solve().value == [["a -> c"]]


def test_many_independent_dilemmas():
    defaults = [{"then": f"{sign}x{i}"} for i in range(100) for sign in ("", "not ")]
    theory = model("defaults", defaults=defaults)
    assert [theory.solve(f"holds({p})").value for p in ("x7", "x7 or not x7")] == ["some", "all"]
    raised("too-large", theory.solve)
    paradox = {"unless": "odd", "then": "odd"}
    assert model("defaults", defaults=[*defaults, paradox]).solve().value == []


def test_many_priorities_that_one_fact_ties_together():
    defaults = []
    for i in range(40):
        defaults += [{"unless": f"y{i}", "then": f"x{i}"}, {"then": f"not x{i}"}, {"then": f"y{i}"}]
    theory = model(
        "defaults", facts=[" or ".join([*(f"x{i}" for i in range(40)), "z"])], defaults=defaults
    )
    assert (len(theory.solve().value), theory.solve("holds(z)").value) == (1, "all")


def test_evidence_and_conditions_add_facts():
    tyre = example("flat-tyre")
    assert tyre.solve("holds(on_time | accident)").value == "none"
    error = raised("contradictory-facts", tyre.solve, evidence={"on_time": 1, "flat_tyre": "yes"})
    assert "flat_tyre -> not on_time" in str(error) and "leave_early" not in str(error)
    sampled = tyre.solve(method="sample")
    assert (sampled.value, sampled.stderr) == ([["not flat_tyre", "on_time"]], [[0, 0]])


def test_many_choices_that_all_end_in_a_paradox():
    """Each of 2^99 ways to choose proves c99, so the last default always blocks itself."""
    facts = ["c0", *(f"c{i} and (a{i} or b{i}) -> c{i + 1}" for i in range(99))]
    defaults = [
        {"unless": f"{x}{i}", "then": f"{y}{i}"} for i in range(99) for x, y in ("ab", "ba")
    ]
    defaults.append({"if": "c99", "unless": "z", "then": "z"})
    assert model("defaults", facts=facts, defaults=defaults).solve().value == []


def test_holds_does_not_go_through_linked_extensions():
    """One fact links 60 dilemmas, and all 2^60 extensions prove `calm`."""
    defaults = [{"then": f"{sign}x{i}"} for i in range(60) for sign in ("", "not ")]
    link = " or ".join([*(f"x{i}" for i in range(60)), "calm"])
    theory = model("defaults", facts=[link], defaults=[*defaults, {"then": "calm"}])
    assert [theory.solve(f"holds({p})").value for p in ("calm", "not calm", "x0 and x59")] == [
        "all",
        "none",
        "some",
    ]
    assert "There are more, but" in str(theory.explain("holds(calm)"))


def test_a_long_chain_takes_few_guesses(monkeypatch):
    monkeypatch.setattr("uncertc.runtime.limits.CANDIDATE_EXTENSIONS", 10)
    defaults = [{"if": f"b{i}", "then": f"a{i + 1}"} for i in reversed(range(300))]
    facts = ["a0", *(f"a{i} -> b{i}" for i in range(300))]
    theory = model("defaults", facts=facts, defaults=defaults)
    assert theory.solve().value == [[default["then"] for default in defaults]]
    assert theory.solve(evidence={"b200": False}).value == [
        [f"a{i}" for i in reversed(range(1, 200))]
    ]


def test_threads_and_copies_do_not_mix_their_evidence():
    defaults = [{"if": f"a{i}", "unless": f"e{i}", "then": f"a{i + 1}"} for i in range(8)]
    theory = model("defaults", facts=["a0"], defaults=defaults)
    theory.solve("holds(a8)")
    cases = list(product([theory, pickle.loads(pickle.dumps(theory))], range(8), range(9)))

    def holds(case):
        return case[0].solve(f"holds(a{case[2]})", {f"e{case[1]}": True}).value

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(holds, cases)) == ["all" if k <= e else "none" for _, e, k in cases]

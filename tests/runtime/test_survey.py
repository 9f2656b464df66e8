"""`VOI(*)` with one open decision, against the decision tree of each candidate."""

from fractions import Fraction

import pytest
from decision_twin import Twin
from marking import mark
from support import at, child, grid, model, raised

from uncertc.runtime.plan.contraction import Contraction


def with_one_open(seed):
    """The last decision is open, and the others are fixed."""
    twin = Twin(seed, most_variables=6)
    *fixed, last = twin.knows
    twin.evidence = {name: s for name, s in twin.evidence.items() if name != last}
    twin.evidence |= dict.fromkeys(fixed, 1)
    twin.open, later = [last], {last}
    for name, parents in twin.given.items():
        later |= {name} if later & set(parents) else set()
    twin.settled = [name for name in twin.given if name not in later]
    for found in (twin.evidence, twin.soft):
        for name in later & found.keys():
            del found[name]
    # Something has to be at stake, for a sight to have a value.
    parents = [last, *twin.rng.sample(list(twin.given), 2)]
    twin.utilities.append((parents, {c: twin.rng.randint(-20, 20) for c in twin.cases(parents)}))
    return twin


def rises(twin):
    worlds = twin.worlds()
    unseen = [name for name in twin.settled if name not in twin.evidence]
    best = twin.rolled_back(worlds)[0]
    found = {name: twin.rolled_back(worlds, [name])[0] - best for name in unseen}
    return dict(sorted(found.items(), key=lambda item: -item[1]))


@pytest.mark.parametrize("seed", range(80))
def test_it_equals_a_tree_for_each_candidate(seed):
    twin = with_one_open(seed)
    if seed % 3 == 0:  # a likelihood this small changes nothing, but is beyond doubles
        faint = [name for name in twin.settled if name not in twin.evidence][:1]
        twin.soft |= {name: [Fraction(1, 10**400)] * twin.sizes[name] for name in faint}
    if not twin.worlds():
        return
    loaded, right = twin.load(), rises(twin)
    assert list(loaded.solve("VOI(*)").value.items()) == [
        (name, pytest.approx(float(x), rel=1e-9, abs=0)) for name, x in right.items()
    ]
    assert list(loaded.solve("VOI(*)", fractions=True).value.items()) == list(right.items())
    if seed < 20:
        mark(loaded.explain("VOI(*)", fractions=True))
        assert loaded.explain("VOI(*)").answer.value == loaded.solve("VOI(*)").value
        answer = loaded.solve("VOI(*)", samples=20_000, seed=seed) if seed % 3 else None
        for name, x in answer.value.items() if answer else ():
            assert x == pytest.approx(float(right[name]), abs=4 * answer.stderr[name])


def bet(knows=(), win=10, parameters=None, **variables):
    return model(
        "network",
        parameters=parameters or {},
        variables={"Win": {"p": 0.5}, **variables},
        decisions={"Bet": {"options": ["pass", "play"], "knows": list(knows)}},
        utilities={
            "Stake": {
                "given": ["Bet", "Win"],
                "table": {"play, true": win, "play, false": -20, "else": 0},
            }
        },
    )


def test_a_sight_can_make_what_is_known_matter():
    cipher = {"is": "(Win and not Key) or (Key and not Win)"}
    assert bet(["Key"], Key={"p": 0.5}, Cipher=cipher).solve("VOI(*)").value == {
        "Win": 5,
        "Cipher": 5,
        "Key": 0,
    }
    assert bet(Key={"p": 0.5}, Cipher=cipher).solve("VOI(*)").value["Cipher"] == 0


def test_the_passes_do_not_grow_with_the_candidates(monkeypatch):
    runs, forward = [], Contraction.forward
    monkeypatch.setattr(
        Contraction, "forward", lambda *args, **more: runs.append(1) or forward(*args, **more)
    )
    loaded = bet(**{f"Tip{i}": child("Win", 0.9, i / 100) for i in range(40)})
    assert list(loaded.solve("VOI(*)").value.values())[1:] == pytest.approx(
        [4.5 - i / 10 for i in range(40)]
    )
    assert len(runs) == 3


def test_candidates_are_taken_one_by_one_if_together_they_need_too_much():
    variables = {}
    for i in range(30):  # each key matters to one sight alone
        variables |= {f"Key{i}": {"p": 0.5}, f"Tip{i}": {"is": f"Win and Key{i}"}}
    found = bet([f"Key{i}" for i in range(30)], **variables).solve("VOI(*)").value
    assert [found[name] for name in ("Win", "Tip0", "Tip29", "Key0")] == [5, 2.5, 2.5, 0]


def test_a_tiny_gain_is_not_lost_beside_large_utilities():
    found = bet(win=30, Omen=child("Win", 0, "1e-100")).solve("VOI(*)").value
    assert found["Omen"] == pytest.approx(1e-99, rel=1e-12, abs=0)


def test_the_formula_covers_the_range():
    loaded = bet(
        win="w", parameters={"w": {"value": 10, "range": [0, 200]}}, Tip=child("Win", 0.8, 0.2)
    )
    answer = loaded.solve("VOI(*)", method="symbolic")
    for w in (0, 3, 10, 20, 50, 80, 200):
        blind, tipped = max(0, w - 20), max(0, 0.8 * w - 4) + max(0, 0.2 * w - 16)
        found = {name: float(x) for name, x in at(answer, w=w).items()}
        assert found == pytest.approx({"Win": (w - blind) / 2, "Tip": (tipped - blind) / 2})
    assert mark(loaded.explain("VOI(*)", method="symbolic"), {"w": 10})


def test_the_working_shows_where_the_choice_changes():
    loaded = bet(Tip=child("Win", 0.8, 0.2), Hunch=child("Win", 0.6, 0.4), Moon={"p": 0.1})
    text = " ".join(str(loaded.explain("VOI(*)")).split())
    assert "true 0.5 0 4 play pass false 0.5 0 -14 pass pass" in text
    assert "= 0.5 × (4 − 0) = 2" in text
    assert "It never changes the choice. VOI(Hunch) = 0" in text
    assert "no open path leads from Moon" in text


@pytest.mark.parametrize("query", ["MEU()", "VOI(*)"])
@pytest.mark.parametrize("options", [{}, {"fractions": True}])
def test_a_plan_keeps_to_the_memory_allowed(query, options):
    diagram = model(
        "network",
        variables=grid(6),
        decisions={"D": {"options": ["act", "wait"]}},
        utilities={"U": {"given": ["D", "X5_5"], "table": [10, -5, 0, 0]}},
    )
    error = raised("too-large", diagram.solve, query, memory="2kB", **options)
    assert "may use 2 kB" in str(error)
    assert diagram.solve().value["utility"] == pytest.approx(2.5)  # X5_5 is even, by symmetry

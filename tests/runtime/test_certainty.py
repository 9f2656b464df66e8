"""Certainty factors, against the textbook's folds in rationals."""

import random
import statistics
from fractions import Fraction

import pytest
import sympy
from rule_bases import RULES, base, random_base
from support import at, example, model, points_in_each_piece, raised

import uncertc
from uncertc.runtime.certainty.chaining import Chaining


@pytest.mark.parametrize("seed", range(90))
def test_against_the_folds(seed):
    document, twin = random_base(seed)
    loaded, expected = model("certainty", **document), twin()
    if expected is None:
        for method in ("exact", "symbolic", "sample"):
            with pytest.raises(uncertc.NoAnswerError):
                loaded.solve(method=method)
        return
    assert loaded.solve(fractions=True).value == expected
    assert loaded.solve().value == {name: float(value) for name, value in expected.items()}


@pytest.mark.parametrize("seed", range(0, 60, 5))
def test_the_order_of_rules_changes_nothing(seed):
    document, twin = random_base(seed, ["p"])
    if twin(p=Fraction(3, 5)) is None:
        return
    shuffled = {
        **document,
        "rules": random.Random(seed).sample(document["rules"], len(document["rules"])),
    }
    for options in ({}, {"method": "symbolic"}, {"samples": 10**7, "seed": 1}):
        (first,), (second,) = (
            model("certainty", **d).test(**options) for d in (document, shuffled)
        )
        assert (first.answer and first.answer.value) == (second.answer and second.answer.value)


@pytest.mark.parametrize("seed", range(45))
def test_one_free_parameter_is_right_in_every_piece(seed):
    document, twin = random_base(seed, ["p"])
    if twin(p=Fraction(3, 5)) is not None:
        answer = model("certainty", **document).solve(method="symbolic")
        for p in points_in_each_piece(answer, random.Random(seed), -1, 1):
            assert at(answer, p=p) == twin(p=p)


def test_several_free_parameters_are_right_wherever_they_claim_to_be():
    claimed = 0
    for seed in range(30):
        document, twin = random_base(seed, ["p", "q"])
        if twin(p=Fraction(3, 5), q=Fraction(3, 5)) is None:
            continue
        answer, rng = model("certainty", **document).solve(method="symbolic"), random.Random(seed)
        for p, q in [(6, 6), *((rng.randint(0, 10), rng.randint(0, 10)) for _ in range(12))]:
            values = {"p": Fraction(p, 10), "q": Fraction(q, 10)}
            found = at(answer, **values)
            assert found == twin(**values) or (found is None and (p, q) != (6, 6))
            claimed += found is not None
    assert claimed > 80


def test_sampled_errors_are_honest():
    scores = []
    for seed in range(150):
        document, twin = random_base(seed)
        if document["combine"] != "incremental" and (expected := twin()):
            (outcome,) = model("certainty", **document).test(samples=20_000, seed=seed)
            for name, error in outcome.answer.stderr.items() if outcome.answer else ():
                miss = outcome.answer.value[name] - float(expected[name])
                assert abs(miss) <= 5 * error + 1e-12
                scores += [miss / error] if error else []
    assert len(scores) > 200
    assert 0.75 < statistics.pstdev(scores) < 1.15


def test_a_maximum_of_many_equal_estimates_is_not_confidently_wrong():
    rules = [("a", f"m{i}", 0.5) for i in range(200)]
    loaded = base(*rules, evidence={"a": 1})
    answer = loaded.solve(
        f"CF({' or '.join(f'm{i}' for i in range(200))})", method="sample", seed=0
    )
    assert abs(answer.value - 0.5) < 3 * answer.stderr


def test_a_rule_that_never_fired_leaves_an_error():
    answer = base(("a", "b", "1e-9"), evidence={"a": 1}).solve("CF(b)", samples=1000, seed=0)
    assert (answer.value, answer.stderr > 1e-3) == (0, True)


def test_a_premise_at_the_threshold_does_not_fire():
    """In doubles, 0.1 + 0.2 * (1 - 0.1) is above 0.28."""
    rules = ("a", "m", 0.1), ("a", "m", 0.2), ("m", "z", 1)
    loaded = base(*rules, threshold=0.28, evidence={"a": True})
    assert loaded.solve("CF(z)").value == 0
    raised("sampler-refused", loaded.solve, "CF(z)", method="sample", seed=0)


def test_near_certainties_keep_their_digits():
    """The doubts are 2^-3000 and 2^-3001, so the result is -1/2."""
    rules = [("a", "pro", 0.5)] * 3000 + [("a", "con", 0.5)] * 3001
    loaded = base(*rules, ("pro", "z", 1), ("con", "z", -1), evidence={"a": 1})
    assert loaded.solve("CF(z)").value == -0.5
    raised("sampler-refused", loaded.solve, "CF(z)", method="sample", seed=0)


def test_a_long_chain():
    loaded = base(*((f"n{i}", f"n{i + 1}", 0.9) for i in range(3000)), evidence={"n0": 1})
    assert loaded.solve("CF(n3000)").value == float(Fraction(9, 10) ** 3000)
    assert loaded.solve("CF(n3000)", fractions=True).value == Fraction(9, 10) ** 3000


def test_a_jump_at_an_irrational_point_takes_the_right_side():
    rules = ("a", "m", "p"), ("m", "z", 1)
    parameters = {"p": {"value": 0.9, "range": [0, 1]}}
    answer = base(*rules, threshold=0.5, parameters=parameters, evidence={"a": "p"}).solve(
        "CF(z)", free="p"
    )
    p = sympy.Symbol("p")
    assert answer.value.args == ((0, p <= sympy.sqrt(2) / 2), (p**2, True))


def test_many_parameters_are_not_multiplied_out():
    parameters = {f"c{i}": Fraction(i + 1, 200) for i in range(100)}
    loaded = base(
        *(("a", "z", name) for name in parameters), parameters=parameters, evidence={"a": 1}
    )
    answer = loaded.solve("CF(z)", method="symbolic")
    assert at(answer, **dict.fromkeys(parameters, "1/2")) == 1 - Fraction(1, 2**100)


def test_golf_by_each_rule():
    text = uncertc.examples()["golf"].read_text()
    assert "`mycin` gives 0.02 here and `incremental` 0.352" in text
    rules = [("a", "par", cf) for cf in (0.7, -0.2, -0.2, -0.5)]
    found = [base(*rules, combine=rule).solve("CF(par)", {"a": 1}).value for rule in RULES]
    assert found == [0.0625, 0.02, 0.352]


GRAM = {"gram": {"states": ["neg", "pos", "odd"]}, "stain": {}, "coli": {}}


def test_states():
    loaded = base(("stain", "gram = pos", 0.5), ("gram = neg", "coli", 0.6), variables=GRAM)
    assert loaded.solve("CF(gram)", {"gram": "neg", "stain": 1}).value == {
        "neg": 1,
        "pos": -1,
        "odd": -1,
    }
    soft = {"gram": {"neg": 0.8}, "stain": 1}
    assert loaded.solve(evidence=soft).value == {"gram = pos": 0.5, "coli": 0.48}
    assert loaded.solve("CF(gram != neg)", soft).value == -0.8
    raised("contradictory-certainties", loaded.solve, evidence={"gram": {"neg": 1, "pos": 1}})


@pytest.mark.parametrize("method", ["exact", "symbolic", "sample"])
def test_a_concluded_state_rules_out_its_siblings(method):
    loaded = base(("not gram = neg", "coli", 1), ("stain", "gram = pos", 1), variables=GRAM)
    assert loaded.solve("CF(coli)", {"stain": 1}, method=method).value == 1
    assert loaded.solve("CF(coli)", {"stain": "1 - 1e-30"}, method=method).value == 0
    error = raised(
        "contradictory-certainties", loaded.solve, None, {"stain": 1, "gram": "neg"}, method=method
    )
    assert "the evidence" in str(error) and "rule 2" in str(error)


def test_unknown_premises_are_listed():
    measles = example("measles")
    assert measles.solve().unknown == []
    answer = measles.solve("CF(measles)", {"rash": None, "headache": None})
    assert (answer.value, answer.unknown) == (0, ["headache", "rash"])


def test_contradictions_name_their_rules():
    loaded = base(("a", "z", 1), ("a", "y", 0.5), ("b", "not z", 1), evidence={"a": 1, "b": 1})
    error = raised("contradictory-certainties", loaded.solve, "CF(y)")
    assert "true by rule 1" in str(error) and "false by rule 3" in str(error)
    low = base(("a", "z", -0.5), ("a", "z", -0.5), combine="incremental", evidence={"a": 1})
    assert "-1.25" in str(raised("out-of-range", low.solve))


def test_evidence_is_checked_under_set():
    measles = example("measles")
    raised("out-of-range", measles.solve, set={"f": 2})
    assert measles.solve("CF(fever)", {"fever": "f / 2"}, set={"f": 2}).value == 1
    raised("out-of-range", measles.solve, "CF(fever)", {"fever": "f / 2"}, set={"f": 3})


def test_letter_case_splits_no_name_unless_the_evidence_does():
    assert base(
        ("Fever", "Flu", 0.5), ("flu", "bed", 0.5), evidence={"fever": 1}
    ).solve().value == {"Flu": 0.5, "bed": 0.25}
    assert base(("e and E", "h", 1), evidence={"e": 0.3, "E": 0.9}).solve("CF(E)").value == 0.9


def test_queries_share_one_pass_while_nothing_changes(monkeypatch):
    combined, combine = [], Chaining.combine
    monkeypatch.setattr(Chaining, "combine", lambda *a: combined.append(1) or combine(*a))
    rules = [(f"n{i}", f"n{i + 1}", "p") for i in range(20)]
    loaded = base(*rules, parameters={"p": 0.5}, evidence={"n0": 1})
    for evidence, start, p in ((None, 1, 0.5), ({"n0": 0.5}, 0.5, 0.5), ({"n0": 0.5}, 0.5, 0.25)):
        found = [loaded.solve(f"CF(n{i})", evidence, set={"p": p}).value for i in range(21)]
        assert found == [start * p**i for i in range(21)]
    assert len(combined) == 3 * 21


def test_hundreds_of_unknown_premises_along_a_chain():
    loaded = base(*((f"n{i} or u{i}", f"n{i + 1}", 0.5) for i in range(200)), evidence={"u7": 1})
    for k in (1, 64, 66, 200):
        expected = {"n0", *(f"u{i}" for i in range(k))} - {"u7"}
        assert loaded.solve(f"CF(n{k})").unknown == sorted(expected)


def test_a_refusal_names_enough_samples():
    loaded = base(*((f"n{i}", f"n{i + 1}", 0.999) for i in range(200)), evidence={"n0": 1})
    error = raised("sampler-refused", loaded.solve, "CF(n200)", samples=1000, seed=0)
    enough = int(str(error).split("--samples ")[1].split(",")[0])
    answer = loaded.solve("CF(n200)", samples=enough, seed=0)
    assert abs(answer.value - 0.999**200) < 4 * answer.stderr < 1e-4

"""Fuzzy systems, and questions about parameters."""

import random

from benchmarks.growth.job import Job


def ranged(value, low=0, high=1):
    return {"value": value, "range": [low, high]}


def partition(count, shape="triangle"):
    """A variable with terms one apart."""
    shapes = {"triangle": lambda x: [x - 1, x, x + 1], "gaussian": lambda x: {"mean": x, "sd": 0.5}}
    terms = {f"t{i}": {shape: shapes[shape](i)} for i in range(count)}
    return {"range": [0, count - 1], "terms": terms}


def system(inputs, outputs, rules, **inference):
    """The first input is the parameter v."""
    evidence = {x: round(0.3 + i % 97 / 70, 3) if i else "v" for i, x in enumerate(inputs)}
    return {
        "kind": "fuzzy",
        "parameters": {"v": ranged(0.83, 0, 2)},
        "inputs": inputs,
        "outputs": outputs,
        "rules": rules,
        "inference": inference,
        "evidence": evidence,
    }


def many_rules(n, **inference):
    rng = random.Random(0)
    rule = "if x{} is t{} and x{} is not t{} then y is t{} with 0.{}".format
    rules = [rule(*map(rng.randrange, (n // 10, 3, n // 10, 3, 7, 1000))) for _ in range(n)]
    inputs = {f"x{i}": partition(3) for i in range(n // 10)}
    return system(inputs, {"y": partition(7)}, rules, **inference)


def many_terms(n, shape, **inference):
    rng = random.Random(0)
    rules = [f"if x is t{i % 2} then y is t{i} with 0.{rng.randrange(1000)}" for i in range(n)]
    return system({"x": partition(3)}, {"y": partition(n, shape)}, rules, **inference)


def chained_outputs(n):
    rules = [f"if y{i} is t{k} then y{i + 1} is t{k}" for i in range(n) for k in range(3)]
    return system({"y0": partition(3)}, {f"y{i + 1}": partition(3) for i in range(n)}, rules)


def long_point_lists(n):
    rng = random.Random(0)

    def variable():
        terms = {t: {"points": [[i, rng.randrange(100) / 100] for i in range(n)]} for t in "pq"}
        return {"range": [0, n], "terms": terms}

    return system(
        {"x": variable()}, {"y": variable()}, [f"if x is {t} then y is {t}" for t in "pq"]
    )


def many_signs(n):
    """Each sign of H has two parameters."""
    signs = {f"S{i}": {"given": ["H"], "table": [f"a{i}", f"b{i}"]} for i in range(n)}
    return {
        "kind": "network",
        "parameters": {f"{k}{i}": ranged(0.5, 0.2, 0.8) for i in range(n) for k in "ab"},
        "variables": {"H": {"p": 0.5}, **signs},
        "evidence": dict.fromkeys(signs, True),
    }


def long_log(n):
    rng = random.Random(0)
    rain = {"first": {"p": 0.5}, "given": ["previous.Rain"], "table": ["s", "1 - s"]}
    return {
        "kind": "temporal",
        "parameters": {"s": ranged(0.7), "u": ranged(0.8)},
        "variables": {"Rain": rain, "Umbrella": {"given": ["Rain"], "table": ["u", 0.2]}},
        "evidence": {"Umbrella": [rng.random() < 0.5 for _ in range(n)]},
    }


def many_options(n):
    """Option i is best near t = i / n."""
    worths = {f"o{i}": f"2 * t * {i}/{n} - ({i}/{n})^2" for i in range(n)}
    return {
        "kind": "network",
        "parameters": {"t": ranged(0.31)},
        "variables": {"X": {"p": 0.5}},
        "decisions": {"D": {"options": list(worths)}},
        "utilities": {"U": {"given": ["D"], "table": worths}},
    }


def asking(model, *queries):
    return lambda n: model(n) | {"queries": list(queries)}


JOBS = [
    Job("fuzzy: N rules, ten to an input", 500, many_rules),
    Job(
        "fuzzy: N rules under probor, by the bisector",
        200,
        lambda n: many_rules(n, aggregation="probor", defuzzify="bisector"),
    ),
    Job("fuzzy: N Gaussian output terms", 200, lambda n: many_terms(n, "gaussian")),
    Job(
        "fuzzy: N output terms, symbolic",
        20,
        lambda n: many_terms(n, "triangle", defuzzify="maximum"),
        "solve model.yaml --json --free v",
        "model.solve_all(free='v')",
    ),
    Job(
        "fuzzy: N chained outputs, in fractions",
        100,
        chained_outputs,
        "solve model.yaml --json --fractions",
        "model.solve_all(fractions=True)",
    ),
    Job(
        "fuzzy: N points in each term, sampled",
        400,
        long_point_lists,
        "solve model.yaml --json --method sample",
        "model.solve_all(method='sample')",
    ),
    Job(
        "`gradient` and `threshold`: 2 N parameters",
        100,
        asking(many_signs, "gradient(P(H = true))", "threshold(a0, P(H = true) = 0.6)"),
    ),
    Job("`gradient`: N steps", 10_000, asking(long_log, "gradient(loglik())")),
    Job(
        "`range`: N steps",
        10,
        asking(long_log, "range(loglik())"),
        "solve model.yaml --json --set u=0.8",
        "model.solve_all(set={'u': 0.8})",
    ),
    Job("`switches`: N options", 10, asking(many_options, "switches(t)")),
]

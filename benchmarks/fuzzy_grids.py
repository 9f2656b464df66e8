"""A generated fuzzy system with a rule for every combination of terms."""

import random
from itertools import product


def partition(count, shape):
    """Evenly spaced terms from 0 to 100."""
    step = 100 / (count - 1)
    shapes = {
        "triangle": lambda x: [x - step, x, x + step],
        "gaussian": lambda x: {"mean": x, "sd": step / 2},
    }
    terms = {f"t{i}": {shape: shapes[shape](i * step)} for i in range(count)}
    return {"range": [0, 100], "terms": terms}


def fuzzy_grid(sizes, shape):
    """A rule for every combination of the inputs' terms."""
    rng, names = random.Random(0), "abcd"[: len(sizes)]
    premises = product(
        *([f"{x} is t{i}" for i in range(n)] for x, n in zip(names, sizes, strict=True))
    )
    return {
        "kind": "fuzzy",
        "inputs": {x: partition(n, shape) for x, n in zip(names, sizes, strict=True)},
        "outputs": {"y": partition(9 if len(sizes) > 2 else 5, shape)},
        "rules": [
            f"if {' and '.join(p)} then y is t{rng.randrange(9 if len(sizes) > 2 else 5)}"
            for p in premises
        ],
        "evidence": {x: round(rng.uniform(0, 100), 1) for x in names},
    }

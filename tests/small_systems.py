"""Fuzzy systems with one input, small enough to work out by hand."""

from support import model

METHODS = ["exact", "symbolic", "sample"]
UNIT = {"range": [0, 1], "terms": {"on": {"ramp": [0, 1]}, "off": {"ramp": [1, 0]}}}


def system(rules, x=0.25, inference=None, **outputs):
    """`x is on` has degree x, which is the parameter p."""
    return model(
        "fuzzy",
        parameters={"p": {"value": x, "range": [0, 1]}},
        inputs={"x": UNIT},
        outputs=outputs,
        rules=rules,
        inference=inference or {},
        evidence={"x": "p"},
    )


def crisp(loaded, name="y", **options):
    return loaded.solve(f"crisp({name})", **options).numeric()


def one_set(term, x=1, **inference):
    y = {"range": [0, 10], "terms": {"t": term}}
    return system(["if x is on then y is t"], x, inference, y=y)

"""Short ways to write models in tests."""

from pathlib import Path

import pytest

import uncertc

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"


def network(parameters=None, **variables):
    return uncertc.load(
        {"uncertc": 1, "kind": "network", "parameters": parameters or {}, "variables": variables}
    )


def example(name):
    return uncertc.load(uncertc.examples()[name])


def child(parent, if_true, if_false):
    return {"given": [parent], "table": {"true": if_true, "false": if_false}}


def grid(side, strength="0.7"):
    """Each cell tends to agree with those above and to the left: its treewidth is `side`."""
    variables = {}
    for i in range(side):
        for j in range(side):
            parents = [f"X{a}_{b}" for a, b in ((i - 1, j), (i, j - 1)) if min(a, b) >= 0]
            rows = [[strength, f"1 - {strength}"], [strength, "0.5", "0.5", f"1 - {strength}"]]
            variables[f"X{i}_{j}"] = (
                {"given": parents, "table": rows[len(parents) - 1]} if parents else {"p": "0.5"}
            )
    return variables


def raised(code, function, *args, **keywords):
    with pytest.raises(uncertc.UncertcError) as caught:
        function(*args, **keywords)
    assert caught.value.code == code, str(caught.value)
    return caught.value

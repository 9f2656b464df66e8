"""A row with parameters must sum to 1 for all their values."""

import pytest
from support import network, raised


@pytest.mark.parametrize(
    ("parameters", "row"),
    [
        ({"p": 0.5}, ["p ^ 200", 1]),
        ({"p": "1e-45"}, ["p", 1]),
        ({"p": "1e-45", "q": "1e-45"}, ["p", "1 - q"]),
        ({"p": 0, "d": "p ^ 20"}, ["d", 1]),
    ],
)
def test_a_miss_that_is_tiny_only_as_declared_is_refused(parameters, row):
    assert "only for some values" in str(raised("row-sum", network, parameters, A={"p": row}))


def test_the_rounding_of_a_root_is_no_miss():
    rows = {"A": {"p": ["(p ^ 0.5) ^ 2", "1 - p"]}, "B": {"p": ["r * r", "1 - p"]}}
    model = network({"p": 0.3, "r": "p ^ 0.5"}, **rows)
    assert model.solve("P(A and B)").value == pytest.approx(0.09)


@pytest.mark.parametrize("name", "abcd")
@pytest.mark.parametrize("root", ["(@ - 0.5) ^ 0.5", "(0.5 - @) ^ 0.5"])
def test_a_parameter_at_the_edge_of_a_root(name, root):
    cell = root.replace("@", name)
    assert network({name: 0.5}, A={"p": [cell, f"1 - {cell}"]}).solve("P(A = true)").value == 0

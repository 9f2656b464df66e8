"""Comparing `score` with `solve`, row by row."""

import warnings
from contextlib import contextmanager
from unittest import mock

import pytest

import uncertc


@contextmanager
def counting(model):
    """A list of the cases that the solver is given one at a time."""
    solver, solved = model.compiled.solver, []
    solve = solver.solve
    with mock.patch.object(solver, "solve", lambda *call: solved.append(call) or solve(*call)):
        yield solved


def agree(model, columns, query, margin=0):
    """Returns how many different rows the batch left to `solve`."""
    with counting(model) as solved, warnings.catch_warnings(action="ignore"):
        scored = model.score(columns, query)
    reasons = scored.pop("error")
    for i, reason in enumerate(reasons):
        cells = {name: column[i] for name, column in columns.items()}
        fixed = {n: x for n, x in cells.items() if n in model.parameters and x is not None}
        evidence = {n: x for n, x in cells.items() if n not in model.parameters}
        try:
            value = model.solve(query, evidence, set=fixed).value
        except uncertc.UncertcError as error:
            assert f"[{error.code}]" in (reason or ""), (cells, reason)
            continue
        assert reason is None, cells
        found = [column[i] for column in scored.values()]
        if query == "m(*)":
            found = {name[5:]: column[i] for name, column in scored.items() if column[i]}
        else:
            value = list(value.values()) if isinstance(value, dict) else [value]
        assert found == pytest.approx(value, rel=1e-11, abs=margin), cells
    return len(solved)

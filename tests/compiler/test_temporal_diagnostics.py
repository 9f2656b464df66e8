"""Faults in temporal models. `»` marks where the error must point."""

import pytest
from support import assert_fault

HEAD = "uncertc: 1\nkind: temporal\ninputs: {U: {}}\nvariables:\n"
X = HEAD + "  X:\n    first: {p: 0.5}\n    given: [previous.X]\n    table: [0.7, 0.3]\n"

FAULTS = [
    (HEAD + "  »X: {given: [previous.X], table: [1, 0]}\n", "missing-key", "needs `first`"),
    (
        X + "  Y: {is: X, first: {given: »[previous.X], table: [1, 0]}}\n",
        "bad-distribution",
        "at step 1",
    ),
    (X + "  Y: {given: [»prev.X], table: [1, 0]}\n", "unknown-name", "Did you mean 'previous.X'?"),
    (X + "  »Y: {given: [Y], table: [1, 0]}\n", "cycle", "within one step"),
    (X + "evidence: {X: [true, »maybe]}\n", "unknown-name", "not a state of X"),
    (X + "evidence: {U: [»[true, false]]}\n", "bad-evidence", "one state at each step"),
    (
        X + "  R: {normal: {mean: 0, sd: 1}}\nevidence: {R: [1, »hot]}\n",
        "bad-number",
        "not a number",
    ),
    (X + "queries:\n  - P(»X)\n", "bad-query", "as in X@2"),
    (X + "queries:\n  - P(»X@0)\n", "bad-query", "numbered from 1"),
    (X + "queries:\n  - filter(»U)\n", "bad-query", "is an input"),
    (X + "queries:\n  - predict(»X)\n", "bad-query", "predict(*, 3)"),
    (X + "queries:\n  - EU(»U)\n", "bad-query", "`utilities`"),
]


@pytest.mark.parametrize(("text", "code", "cause"), FAULTS, ids=[cause for _, _, cause in FAULTS])
def test_fault(load, text, code, cause):
    assert_fault(load, text, code, cause)

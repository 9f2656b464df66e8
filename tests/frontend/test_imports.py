"""A small exact solve must not wait for libraries that it does not use."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("name", "absent"),
    [
        ("boiler-inspection", {"sympy", "flint", "numba"}),
        ("alarm", {"uncertc.runtime.decisions", "jsonschema"}),
        ("cart", {"numba", "sympy", "scipy"}),
    ],
)
def test_an_exact_solve_imports_only_what_it_needs(name, absent):
    code = (
        f"import sys, uncertc as u; u.load(u.examples()['{name}']).solve_all(); print(*sys.modules)"
    )
    assert not absent & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )

"""Exact rationals and polynomials, handed out as sympy expressions."""

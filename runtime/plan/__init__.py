"""Contraction plans, and the arithmetics that they run over."""

"""Bayesian networks and joint tables, solved through contraction plans."""

"""Samplers for networks and joint tables, and their standard errors."""

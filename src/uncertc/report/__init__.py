"""Turning answers and diagnostics into output. Nothing else formats them."""

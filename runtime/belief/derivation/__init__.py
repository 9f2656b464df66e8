"""The working of a combination. Only `explain` imports it."""

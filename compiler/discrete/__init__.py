"""Lowering for the kinds over discrete variables: `network` and `joint`."""

"""Frozen models and their mathematics. Nothing here parses text or prints."""

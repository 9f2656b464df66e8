"""The example library. Each model carries its expected answers."""

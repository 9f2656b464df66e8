"""From text to runtime objects: read, check against the schema, then lower."""

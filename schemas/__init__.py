"""JSON Schema 2020-12 for models: an entry schema, shared definitions and one file a kind."""

"""Users' YAML files, read as text and checked against a model."""

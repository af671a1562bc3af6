"""Files that belong to a run: what its loop saves, and what people add."""

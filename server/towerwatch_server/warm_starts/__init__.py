"""The weights that a run starts from, and what became of them."""

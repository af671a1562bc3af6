"""Files that people send, kept for a day unless something uses them."""

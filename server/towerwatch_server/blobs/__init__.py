"""Large immutable files, and the rows that account for them."""

"""Rules that say what went wrong in a run, and what to do next."""

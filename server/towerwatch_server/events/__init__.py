"""What happened to each run, in order, for live viewers."""

"""How times and memory grow at ten times the size. Run it with `python -m benchmarks.growth`."""

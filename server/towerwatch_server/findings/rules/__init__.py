"""Each rule is a pure function of a `Record`. docs/reference/results.md gives their thresholds."""

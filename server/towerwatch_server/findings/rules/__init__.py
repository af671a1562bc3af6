"""Each rule is a pure function of a `Record`. docs/findings.md gives their thresholds."""

"""The text that a run's attempts printed."""

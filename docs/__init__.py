"""The manual, and the scripts that make its reference and its pictures."""

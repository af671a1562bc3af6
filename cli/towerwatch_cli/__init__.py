"""The `towerwatch` command."""

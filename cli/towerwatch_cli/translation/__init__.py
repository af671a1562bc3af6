"""Turn the settings of the programs that Towerwatch replaces into run specs."""

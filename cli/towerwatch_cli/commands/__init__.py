"""The commands, a module for each thing they act on."""

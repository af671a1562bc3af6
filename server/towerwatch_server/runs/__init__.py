"""Runs: submitting, finding, steering, forking and deleting them."""

"""Tracked runs: a script appends to a journal on disk, and a thread delivers it."""

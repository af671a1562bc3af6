"""Towerwatch beside other trackers: the same work on each, in turns, with every result checked."""

"""Scans and masks as NumPy arrays: the same in an import, in validation and in a prediction."""

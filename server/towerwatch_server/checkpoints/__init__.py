"""Saved states and exported models, and which of them are kept."""

"""A segmenter's scores case by case, and slices of scans and their masks."""

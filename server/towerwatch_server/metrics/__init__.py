"""Series of numbers, stored in compressed chunks."""

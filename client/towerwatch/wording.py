"""Counts and lists, as every part's messages word them."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """The first word of `noun` is the one that takes an `s`."""
    head, space, rest = noun.partition(" ")
    return f"{count:,} {head}{'s' * (count != 1)}{space}{rest}"


def first_few(names: Iterable[str], most: int = 5) -> str:
    """`a, b and 7 more`."""
    every = list(names)
    rest = len(every) - most
    return ", ".join(every[:most]) + f" and {rest:,} more" * (rest > 0)

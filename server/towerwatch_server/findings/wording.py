"""Lists in a finding's sentences."""

from collections.abc import Sequence

_MOST_NAMED = 3


def listed(names: Sequence[object], last_joint: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`, or `a, b, c and 4 more`."""
    words = list(map(str, names[:_MOST_NAMED]))
    if len(names) > _MOST_NAMED:
        words.append(f"{len(names) - _MOST_NAMED} more")
    return f" {last_joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

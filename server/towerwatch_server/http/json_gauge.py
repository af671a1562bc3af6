"""Measure JSON as it arrives, before a parser makes objects of it that are 50 times its size."""

import numpy as np

_ALL_BUT_PUNCTUATION = bytes(set(range(256)) - set(b'"[]{},:'))
_BRACKETS_AS_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")


class JsonGauge:
    """Of valid JSON in UTF-8, the depth and the fields are exact. Other text gets some figures."""

    def __init__(self) -> None:
        self.depth = 0
        """The deepest so far."""
        self.values = 1
        """An empty list or object counts as two."""
        self.fields = 0
        self._level = 0
        self._in_string = False
        self._backslash = b""

    def feed(self, piece: bytes) -> None:
        if b"\\" in (plain := self._backslash + piece):
            plain = plain.replace(b"\\\\", b"").replace(b'\\"', b"")
        self._backslash = b"\\" if plain.endswith(b"\\") else b""
        parts = plain.translate(None, _ALL_BUT_PUNCTUATION).split(b'"')
        outside = b"".join(parts[self._in_string :: 2])
        self._in_string ^= len(parts) % 2 == 0
        self.values += sum(map(outside.count, (b",", b"[", b"{")))
        self.fields += outside.count(b":")
        if brackets := outside.translate(_BRACKETS_AS_STEPS, b",:"):
            levels = self._level + np.frombuffer(brackets, np.int8).cumsum()
            self.depth, self._level = max(self.depth, int(levels.max())), int(levels[-1])

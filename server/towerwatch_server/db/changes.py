"""Spare a poll its queries while nothing that it waits for has been written."""

import time
from collections.abc import Iterable
from typing import Literal

Topic = Literal["events", "queue"]

_TRUSTED_SECONDS = 1
"""Then polls look anyway, for what the clock or a command in another process has changed."""


class Changes:
    def __init__(self, *, is_only_server: bool) -> None:
        self._is_only_server = is_only_server
        self._latest: dict[Topic, object] = {}

    def note(self, topics: Iterable[Topic]) -> None:
        """After the commit."""
        for topic in topics:
            self._latest[topic] = object()

    def stamp(self, topic: Topic) -> object:
        """Take it before a look. While later ones equal it, there is no need to look again."""
        if not self._is_only_server:
            return object()
        return self._latest.get(topic), time.monotonic() // _TRUSTED_SECONDS

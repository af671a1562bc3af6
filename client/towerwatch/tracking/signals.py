"""Hear of the signals that end a script, and leave them the effect that they would have had."""

import os
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import Any

_FATAL = [signal.Signals[name] for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@dataclass(frozen=True, eq=False)
class _Handler:
    previous: Any
    note: Callable[[str], None]
    before_dying: Callable[[], None]

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self.note(signal.Signals(number).name)
        if callable(self.previous):
            self.previous(number, frame)
        elif id(signal.getsignal(number)) == id(self):  # Else a later one is only passing it on.
            signal.signal(number, signal.SIG_DFL)
            try:
                self.before_dying()
            finally:
                signal.raise_signal(number)
                os._exit(128 + number)  # A container's first process is deaf to its own signal.


def guard(note: Callable[[str], None], before_dying: Callable[[], None]) -> None:
    """Stand in front of whatever handles them now. Only the main thread can."""
    if threading.current_thread() is not threading.main_thread():
        return
    for number in _FATAL:
        previous = signal.getsignal(number)
        if previous not in (signal.SIG_IGN, None) and not isinstance(previous, _Handler):
            signal.signal(number, _Handler(previous, note, before_dying))


def stand_down() -> None:
    """A handler in Python keeps the signal from ending a process that hangs in native code."""
    if threading.current_thread() is not threading.main_thread():
        return
    for number in _FATAL:
        if isinstance(handler := signal.getsignal(number), _Handler):
            signal.signal(number, handler.previous)

"""Find out how a script ends, so that its open runs are never wrongly `succeeded`.

Python tells an exit handler nothing of this. An uncaught exception is left in `sys.last_value`,
the outermost frame shows whether the script ran to its end, and `sys.exit` is wrapped for its
status. A `SystemExit` raised in any other way has a status that cannot be seen.
"""

import atexit
import dis
import multiprocessing.util
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from types import FrameType
from typing import Any, Literal, NoReturn, Protocol

from towerwatch.wire.base import made_storable

Ending = tuple[Literal["succeeded", "failed", "cancelled", "lost"], str | None]

_SECONDS_AFTER_A_SIGNAL = 5.0
_UNSEEN = (
    "The script ended with a status that could not be seen. Use `with towerwatch.track(...)`, or "
    "call `run.finish()`."
)


class Open(Protocol):
    def end(self, ending: Ending) -> None: ...
    def wait(self, at_most: float = ...) -> bool: ...


@dataclass
class _Process:
    runs: dict[Open, threading.Thread] = field(default_factory=dict)
    """Each with the thread that started it."""
    handlers: dict[int, Any] = field(default_factory=dict)
    """The signal handlers that ours stand in front of."""
    outermost: FrameType | None = None
    exit: SystemExit | None = None
    signalled: Ending | None = None


_process = _Process()


def watch(run: Open) -> None:
    if _process.outermost is None:
        _install()
    if threading.current_thread() is threading.main_thread():
        for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
            number = signal.Signals[name]
            ignored = signal.getsignal(number) in (signal.SIG_IGN, None)
            if number not in _process.handlers and not ignored:
                _process.handlers[number] = signal.signal(number, _on_signal)
    if not _process.runs:
        _process.signalled = None
    _process.runs[run] = threading.current_thread()


def forget(run: Open) -> None:
    _process.runs.pop(run, None)


def ending_of(error: BaseException | None) -> Ending:
    if isinstance(error, KeyboardInterrupt):
        return "cancelled", "It was interrupted with Ctrl-C."
    if isinstance(error, GeneratorExit):
        return "cancelled", "The generator that it was tracked in was closed early."
    if error is None or (isinstance(error, SystemExit) and error.code in (None, 0)):
        return _process.signalled or ("succeeded", None)
    if isinstance(error, SystemExit):
        how = "with the status" if isinstance(error.code, int) else "saying:"
        return _process.signalled or ("failed", made_storable(f"It exited {how} {error.code}"))
    cause = "".join(traceback.format_exception_only(error)).strip()[:2000]
    if frames := traceback.extract_tb(error.__traceback__):
        cause += f" (in {frames[-1].name}, {frames[-1].filename}:{frames[-1].lineno})"
    return "failed", made_storable(cause)


class _Exit(SystemExit):
    """It may be caught. It has ended the script only when the interpreter itself asks its code."""

    def __getattribute__(self, name: str) -> Any:
        if name == "code" and sys._getframe().f_back is None:
            _process.exit = self
        return super().__getattribute__(name)


def _install() -> None:
    frame = sys._current_frames()[threading.main_thread().ident or 0]
    while frame.f_back is not None:
        frame = frame.f_back
    _process.outermost = frame
    atexit.register(_at_exit)
    if multiprocessing.parent_process() is not None:  # A forked one runs no exit handlers.
        multiprocessing.util.Finalize(None, _at_exit, exitpriority=0)
    threading.excepthook = _noting_deaths(threading.excepthook)
    if not _is_interactive():
        sys.exit = _noting_status(sys.exit)


def _noting_status(leave: Callable[[Any], NoReturn]) -> Callable[..., NoReturn]:
    @wraps(leave)
    def noted(status: object = None, /) -> NoReturn:
        try:
            leave(status)
        except SystemExit as error:
            if _process.runs and threading.current_thread() is threading.main_thread():
                raise _Exit(error.code) from None
            raise

    return noted


def _noting_deaths(hook: Callable[[Any], object]) -> Callable[[threading.ExceptHookArgs], None]:
    def noted(death: threading.ExceptHookArgs) -> None:
        for run, thread in list(_process.runs.items()):
            if thread is death.thread:
                run.end(ending_of(death.exc_value))
        hook(death)

    return noted


def _on_signal(number: int, frame: FrameType | None) -> None:
    ending: Ending = "failed", f"It was ended by {signal.Signals(number).name}."
    _process.signalled = ending
    if callable(previous := _process.handlers.get(number)):
        previous(number, frame)
    elif signal.getsignal(number) is _on_signal:  # Or else a later handler is only passing it on.
        signal.signal(number, signal.SIG_DFL)
        try:
            _end_all(ending, _SECONDS_AFTER_A_SIGNAL)
        finally:
            signal.raise_signal(number)
            os._exit(128 + number)  # A container's first process is deaf to its own signal.


def _at_exit() -> None:
    if _process.runs:
        _end_all(_ending_of_script(), float("inf"))


def _ending_of_script() -> Ending:
    if _is_interactive():
        return "cancelled", "The session was closed before `run.finish()` was called."
    frame = _process.outermost
    if frame and dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN_"):
        return ending_of(None)
    if error := _process.exit or sys.exception() or getattr(sys, "last_value", None):
        return ending_of(error)
    return _process.signalled or ("lost", _UNSEEN)


def _end_all(ending: Ending, at_most: float) -> None:
    runs = list(_process.runs)
    for run in runs:
        run.end(ending)
    deadline = time.monotonic() + at_most
    for run in runs:
        run.wait(deadline - time.monotonic())
        forget(run)


def _is_interactive() -> bool:
    return hasattr(sys, "ps1")  # IPython and its kernels set it too.


def _after_fork() -> None:
    """A child, such as a data loader's worker, must not end its parent's runs."""
    global _process  # noqa: PLW0603
    for number, previous in _process.handlers.items():
        if signal.getsignal(number) is _on_signal:
            signal.signal(number, previous)
    _process = _Process()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

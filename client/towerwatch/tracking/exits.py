"""Find out how a script ends, so that its open runs are never wrongly `succeeded`.

Python tells an exit handler nothing of this. An uncaught exception is left in `sys.last_value`,
the outermost frame shows whether the script ran to its end, and `sys.exit` is wrapped for its
status. A `SystemExit` raised in any other way has a status that cannot be seen.
"""

import atexit
import dis
import math
import multiprocessing.util
import os
import sys
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from types import FrameType
from typing import Any, Literal, NoReturn, Protocol

from towerwatch.tracking import signals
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
    outermost: FrameType | None = None
    exit: SystemExit | None = None
    signalled: Ending | None = None
    guarded_at: float = -math.inf


_process = _Process()


def watch(run: Open) -> None:
    if _process.outermost is None:
        _install()
    _guard_signals()
    _process.guarded_at = -math.inf
    if not _process.runs:
        _process.signalled = None
    _process.runs[run] = threading.current_thread()


def keep_watching() -> None:
    """Cheap enough for each call. The script may have set signal handlers of its own since."""
    if _process.runs and time.monotonic() - _process.guarded_at >= 1:
        _process.guarded_at = time.monotonic()
        _guard_signals()


def ending_so_far() -> Ending:
    """For a `finish()` that names no state: it may be in a `finally` block, or an exit handler."""
    main = threading.main_thread()
    exiting = threading.current_thread() is main and not main.is_alive()
    return _ending_of_script() if exiting else ending_of(sys.exception())


def forget(run: Open) -> None:
    _process.runs.pop(run, None)
    if not _process.runs:
        signals.stand_down()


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


def _guard_signals() -> None:
    signals.guard(_note_signal, _die_of_signal)


def _note_signal(name: str) -> None:
    _process.signalled = "failed", f"It was ended by {name}."


def _die_of_signal() -> None:
    _end_all(ending_of(None), _SECONDS_AFTER_A_SIGNAL)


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
    signals.stand_down()
    _process = _Process()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

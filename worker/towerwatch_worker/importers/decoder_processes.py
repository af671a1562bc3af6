"""Lend decoder processes to threads, for pictures so small that the interpreter's lock binds."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from queue import LifoQueue

from towerwatch_worker.child.context import JobInterruptedError, RetryableError
from towerwatch_worker.importers import decoder_main
from towerwatch_worker.importers.conversion import Converted
from towerwatch_worker.limits import in_force

_PROGRAM = (sys.executable, "-P", "-m", decoder_main.__name__)
_POLL_SECONDS = 0.1


class _Decoder:
    """It stays in the job's process group, and so is killed with the job."""

    def __init__(self, max_side: int) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        with theirs:
            # A new interpreter, since a fork would copy locks that the job's threads hold.
            self.process = subprocess.Popen(
                [*_PROGRAM, str(theirs.fileno()), str(max_side), str(in_force().pixels)],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONFAULTHANDLER": "1"},
            )


class DecoderProcesses:
    """Each is started only when all before it are busy."""

    def __init__(self, most: int, max_side: int, stop: threading.Event) -> None:
        self._max_side = max_side
        self._stop = stop
        self._started: list[_Decoder] = []
        self._idle: LifoQueue[_Decoder | None] = LifoQueue()
        for _ in range(most):
            self._idle.put(None)

    def convert(self, contents: Sequence[bytes], place: str) -> Iterator[Converted]:
        """In order. `place` says which files these are, in case the process dies of them."""
        decoder = self._idle.get()
        try:
            if decoder is None:
                self._started.append(decoder := _Decoder(self._max_side))
            yield from self._exchange(decoder, contents, place)
        finally:
            self._idle.put(decoder)

    def close(self) -> None:
        for decoder in self._started:
            decoder.process.kill()
            decoder.process.wait()
            decoder.connection.close()

    def _exchange(
        self, decoder: _Decoder, contents: Sequence[bytes], place: str
    ) -> Iterator[Converted]:
        owed = len(contents)
        try:
            decoder.connection.send(contents)
            while owed:
                if self._stop.is_set():
                    raise JobInterruptedError
                if decoder.connection.poll(_POLL_SECONDS):
                    reply = decoder.connection.recv()
                    owed -= len(reply)
                    yield from reply
        except (EOFError, OSError) as error:
            if self._stop.is_set():
                raise JobInterruptedError from error
            raise _death(decoder.process.wait(), place) from error
        finally:
            if owed:  # Its remaining replies must not be taken for another batch's.
                decoder.process.kill()
                decoder.process.wait()


def _death(status: int, place: str) -> Exception:
    if status == -signal.SIGTERM:  # systemd and Slurm signal every process of a service.
        return JobInterruptedError()
    if status == -signal.SIGKILL:
        how = "was killed, perhaps for lack of memory"
    elif status < 0:
        how = f"died of signal {-status} ({signal.strsignal(-status)})"
    else:
        how = f"exited with status {status}"
    return RetryableError(f"A process that decodes pictures {how}. It was given {place}.")

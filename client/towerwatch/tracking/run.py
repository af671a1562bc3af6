"""`towerwatch.TrackedRun`: what a script logs to."""

import os
import secrets
import shutil
import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self, SupportsFloat, SupportsInt

from pydantic import BaseModel

from towerwatch.connection import TowerwatchError
from towerwatch.tracking import exits, values
from towerwatch.tracking.journal import Journal
from towerwatch.tracking.sender import Sender
from towerwatch.tracking.spool import HEADER
from towerwatch.tracking.steps import Steps
from towerwatch.wire.files import relative
from towerwatch.wire.insights import NewConfusion
from towerwatch.wire.runs import RunChange

_CONFUSION = "\x00confusion"
"""What a matrix is called when steps are chosen. No series can have this name."""


class TrackedRun:
    """A run that this script trains. Get one from `towerwatch.track`.

    No call but `finish` waits for the network. A wrong argument raises `TypeError` or
    `ValueError`, and then nothing of that call is logged. Threads and child processes may log.
    """

    id: str
    url: str
    """Its page in the dashboard."""

    def __init__(
        self, id: str, url: str, steps: Steps, journal: Journal, sender: Sender | None
    ) -> None:
        self.id, self.url = id, url
        self._steps, self._journal, self._sender = steps, journal, sender
        self._pid, self._lock = os.getpid(), threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._end(exits.ending_of(error))

    def __repr__(self) -> str:
        return f"<towerwatch.TrackedRun {self.url}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_child, (self.id, self.url, self._steps, self._journal.folder)

    def log(self, metrics: Mapping[str, SupportsFloat], step: SupportsInt | None = None) -> None:
        """Add a point to each named series. Values are numbers, or tensors with one element.

        Without `step`, it is the greatest so far, or the next if one of the names is there already.
        """
        points, given = values.scalars(metrics), None if step is None else values.step(step)
        journal = self._own_journal()
        if points:
            with self._lock:
                journal.append_points(self._steps.choose(points, given), points)

    def log_params(self, params: object) -> None:
        """Add or replace params, from a dict, a dataclass or an argparse namespace."""
        self._request("params", "PATCH", "", RunChange(params=values.params(params)))

    def set_tags(self, tags: Mapping[str, object]) -> None:
        """Add or replace tags. Values are kept as text, and None removes a tag."""
        self._request("tags", "PATCH", "", RunChange(tags=values.tags(tags)))

    def log_confusion(
        self,
        matrix: object,
        classes: Sequence[object] | None = None,
        *,
        step: SupportsInt | None = None,
        epoch: int | None = None,
    ) -> None:
        """Add a square matrix of counts, whose rows are the truth and columns the prediction.

        `classes` are by default numbered from 0. `epoch` counts from 1, and is by default the next.
        """
        if not isinstance(rows := values.plain(matrix), list):
            raise TypeError(
                f"The matrix must be rows of counts, and got a {type(matrix).__name__}."
            )
        names = values.plain(range(len(rows)) if classes is None else classes)
        if not isinstance(names, list):
            raise TypeError(f"`classes` must be a list of names, and got {classes!r}.")
        fields = {"matrix": rows, "classes": list(map(str, names)), "epoch": values.plain(epoch)}
        new = values.checked(NewConfusion, step=0, **fields)
        given = None if step is None else values.step(step)
        self._own_journal()
        with self._lock:
            new = new.model_copy(update={"step": self._steps.choose([_CONFUSION], given)})
        self._request("a confusion matrix", "PUT", "/confusion", new)

    def log_file(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        """Store a copy of a file as it is now, in place of any of that name.

        `name` is a relative path such as `plots/loss.png`, and by default the file's own name.
        """
        source, journal = Path(path), self._own_journal()
        if source.is_dir():
            raise ValueError(f"{source} is a folder. Log each of its files, or an archive of it.")
        name = relative(values.name(source.name if name is None else name, "a file"))
        copy = journal.folder / f"{secrets.token_hex(8)}.file"
        try:
            shutil.copyfile(source, copy)
        except BaseException:
            copy.unlink(missing_ok=True)
            raise
        journal.append("file", name, copy.name)

    def finish(
        self,
        state: Literal["succeeded", "failed", "cancelled"] | None = None,
        reason: str | None = None,
    ) -> bool:
        """End the run, wait for the server, and say whether it has all that was logged.

        The state is by default `succeeded`, unless an exception is being handled, as in a `finally`
        block, or a SIGTERM has come. Only the first call sets the state. In a child process it
        does nothing, and gives False.
        """
        if state not in (None, "succeeded", "failed", "cancelled"):
            raise ValueError(f"The state must be succeeded, failed or cancelled, not {state!r}.")
        ending, cause = exits.ending_so_far() if state is None else (state, None)
        return self._end((ending, cause if reason is None else str(values.plain(reason))))

    def _end(self, ending: exits.Ending) -> bool:
        if self._sender is None or self._pid != os.getpid():
            return False
        self._sender.end(ending)
        try:
            return self._sender.wait()
        finally:
            exits.forget(self._sender)

    def _request(self, what: str, method: str, path: str, body: BaseModel) -> None:
        fields = body.model_dump(exclude_unset=True)
        self._own_journal().append("request", what, method, path, fields)

    def _own_journal(self) -> Journal:
        if self._pid != os.getpid():  # Forked, perhaps while another thread held a lock.
            self._journal, self._lock = Journal(self._journal.folder), threading.RLock()
            self._sender, self._pid = None, os.getpid()
        if self._sender.ended if self._sender else not (self._journal.folder / HEADER).exists():
            raise TowerwatchError(
                f"The run has finished. To log more, use towerwatch.track(resume={self.id!r})."
            )
        exits.keep_watching()
        return self._journal


def _in_child(id: str, url: str, steps: Steps, folder: Path) -> TrackedRun:
    """It appends to the same spool, which the parent's thread delivers."""
    return TrackedRun(id, url, steps, _shared_journal(folder, os.getpid()), None)


@lru_cache(maxsize=16)
def _shared_journal(folder: Path, _pid: int) -> Journal:
    """A pool unpickles the run for every task, and each journal costs a file until the run ends."""
    return Journal(folder)

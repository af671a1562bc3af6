"""`towerwatch.Run`: one run on a server, to wait for, follow, read and download from."""

import io
import logging
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from towerwatch.api import Api, file_route, route
from towerwatch.connection import TowerwatchError, UnreachableError
from towerwatch.event_stream import follow
from towerwatch.wire.checkpoints import Checkpoint
from towerwatch.wire.files import RunFile
from towerwatch.wire.runs import FINAL_STATES, RunBrief

_POLL_SECONDS = 0.5
_log = logging.getLogger("towerwatch")


class Series(NamedTuple):
    """Three arrays of one length, in step order. Times are Unix seconds."""

    steps: NDArray[np.int64]
    values: NDArray[np.float64]
    times: NDArray[np.float64]


class Run:
    """A run as it was when last read. Get one from a `Client`."""

    id: str
    url: str
    """Its page in the dashboard."""
    name: str
    project: str
    group: str | None
    state: str
    """queued, running, paused, succeeded, failed, cancelled or lost."""
    reason: str | None
    """What it waits for, or why it ended as it did."""
    step: int
    """The updates done."""
    params: dict[str, Any]
    """By dotted name. A queued run's are its spec, with every default filled in."""
    tags: dict[str, str]
    metrics: dict[str, float]
    """The last value of each series."""
    best: dict[str, float]
    """The scores of its best checkpoint; empty if it has none."""

    def __init__(self, api: Api, found: RunBrief) -> None:
        self._api = api
        self._take(found)

    def __repr__(self) -> str:
        return f"<towerwatch.Run {self.id[:8]} {self.name!r}, {self.state} at step {self.step}>"

    def refresh(self) -> Self:
        """Read it again."""
        return self._take(self._api.get(self._route(), RunBrief))

    def cancel(self) -> Self:
        """Ask for it to be stopped. One that is training first writes a checkpoint."""
        return self._take(self._api.post(self._route("cancel"), RunBrief))

    def wait(self, timeout: float | None = None, *, check: bool = True) -> Self:
        """Wait until it has ended or is lost, through any outage of the server.

        Raises `TimeoutError` after `timeout` seconds, and with `check` a `TowerwatchError` that
        gives the reason unless the run has succeeded.
        """
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        outage = None
        while True:
            try:
                if self.refresh().state in (*FINAL_STATES, "lost"):
                    break
                outage = None
            except UnreachableError as error:
                if outage is None:
                    _report(error)
                outage = error
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"After {timeout:g} s: {outage or self._standing()}")
            time.sleep(min(left, _POLL_SECONDS))
        if check and self.state != "succeeded":
            raise TowerwatchError(self._standing())
        return self

    def events(self) -> Iterator[dict[str, Any]]:
        """Its events from the start, and then live until it ends, through any outage.

        Each has its kind as `event`, and the fields that the HTTP API gives that kind.
        """
        for event in follow(self._api, self.id, 0, _report):
            yield {"event": event.event, **event.model_dump()}
        self.refresh()

    def series(self, name: str, *, max_points: int | None = None) -> Series:
        """Every point of a series, or at most `max_points` that keep its extremes and NaNs."""
        path = self._route("series.npy")
        points = self._api.get_file(path, _array, name=name, max_points=max_points)
        return Series(*(np.ascontiguousarray(points[field]) for field in ("step", "value", "time")))

    def files(self) -> list[str]:
        """The names of its files."""
        return [file.name for file in self._files()]

    def download_file(self, name: str, path: str | os.PathLike[str] = ".") -> Path:
        """Save one of its files as `path`, or in it if that is a folder, and say where."""
        sha256 = next((file.sha256 for file in self._files() if file.name == name), None)
        if sha256 is None:
            raise TowerwatchError(f"The run has no file {name!r}. `files()` lists those it has.")
        return self._save(file_route(self.id, name), path, Path(name).name, sha256)

    def download_best(self, path: str | os.PathLike[str] = "model.keras") -> Path:
        """Save its best model as `path`, or in it if that is a folder, and say where.

        The model's card goes beside it: that of `model.keras` is `model.card.json`.
        """
        best = self._api.get(self._route("checkpoints", "best"), Checkpoint)
        stored = self._route("checkpoints", best.id)  # By id, as `best` may move on.
        model = self._save(f"{stored}/model.keras", path, "model.keras", best.sha256)
        self._save(f"{stored}/card.json", model.with_suffix(".card.json"), "card.json", None)
        return model

    def _save(
        self, source: str, path: str | os.PathLike[str], name: str, sha256: str | None
    ) -> Path:
        target = Path(path).expanduser()
        if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
            target /= name
        target.parent.mkdir(parents=True, exist_ok=True)
        self._api.download(source, target, sha256, lambda _: None)
        return target

    def _files(self) -> list[RunFile]:
        return self._api.items(self._route("files"), RunFile)

    def _route(self, *parts: str) -> str:
        return route("runs", self.id, *parts)

    def _standing(self) -> str:
        return f"The state of the run {self.name} is {self.state}. {self.reason or ''}".strip()

    def _take(self, found: RunBrief) -> Self:
        self.id, self.url = found.id, f"{self._api.server}/#/runs/{found.id}"
        self.name, self.project, self.group = found.name, found.project, found.group
        self.state, self.reason, self.step = found.state, found.state_reason, found.step
        self.params, self.tags = found.params, found.tags
        self.metrics = {name: summary.last for name, summary in found.summary.items()}
        self.best = found.best.metrics if found.best else {}
        return self


def _report(outage: UnreachableError) -> None:
    _log.warning("towerwatch: %s Trying again.", outage)


def _array(file: bytes) -> NDArray[Any]:
    return np.lib.format.read_array(io.BytesIO(file), allow_pickle=False)

"""Wait for a job that is not a run, with a bar, and say why if it does not start."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

from towerwatch.api import Api
from towerwatch.connection import UnreachableError
from towerwatch_cli.output import remark
from towerwatch_cli.progress import work_bar

_POLL_SECONDS = 0.2
_PATIENCE_SECONDS = 3

_Job = TypeVar("_Job", bound=BaseModel)


@dataclass(frozen=True)
class Unfinished:
    progress: float
    delay: str | None


def await_end(
    api: Api, path: str, job: _Job, doing: str, status: Callable[[_Job], Unfinished | None]
) -> _Job:
    """Read `job` again from `path` until it has no `status`. Outlasts a restart of the server."""
    told = None
    with work_bar() as bar:
        task = bar.add_task(doing, total=1, detail="")
        started, reached = time.monotonic(), True
        while now := status(job):
            bar.update(task, completed=now.progress)
            delay = now.delay if reached else "Waiting for the server to come back."
            if delay and delay != told and time.monotonic() > started + _PATIENCE_SECONDS:
                remark(told := delay)
            time.sleep(_POLL_SECONDS)
            try:
                job, reached = api.get(path, type(job)), True
            except UnreachableError:
                reached = False
    return job

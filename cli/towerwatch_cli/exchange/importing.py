"""Bring the server's run level with its source, adding only what is missing."""

import fcntl
import hashlib
import json
import os
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any, Literal

from towerwatch.api import Api, route
from towerwatch.connection import RefusedError, TowerwatchError
from towerwatch.wire.access import Session
from towerwatch.wire.base import Reply, made_storable
from towerwatch.wire.metrics import BatchReceipt, MetricsBatch
from towerwatch.wire.runs import FINAL_STATES, Finish, NewRun, Run, RunBrief
from towerwatch_cli.exchange.copying_files import copy_files
from towerwatch_cli.exchange.recognising import KEY_TAG, PLACE_TAG, recognise
from towerwatch_cli.exchange.source import Point, Source, as_moment, as_name
from towerwatch_cli.exchange.spool import Spool
from towerwatch_cli.output import remark
from towerwatch_cli.progress import work_bar

Result = Literal["new", "updated", "unchanged", "trashed", "empty"]


class Imported(Reply):
    id: str | None
    name: str
    source: str
    result: Result
    points: int
    """Added by this import, as are the files."""
    files: int
    failures: int
    left_out: dict[str, int]
    remarks: list[str]


@contextmanager
def alone(api: Api) -> Iterator[None]:
    """Two imports at once, as from cron, would each add what the other is adding."""
    name = hashlib.sha256(f"{os.getuid()} {api.server}".encode()).hexdigest()[:16]
    with (Path(tempfile.gettempdir()) / f"towerwatch-import-{name}.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            remark("Waiting for another import to end.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def import_run(api: Api, source: Source, points: Iterable[Point]) -> Imported:
    """The source is read to its end first, so one that cannot be read changes nothing."""
    try:
        with closing(Spool(source, points)) as spool:
            return _import(api, source, spool)
    except sqlite3.OperationalError as error:
        raise TowerwatchError(
            f"The points cannot be kept in a temporary file: {error}. Set TMPDIR to a larger disk."
        ) from error


def _import(api: Api, source: Source, spool: Spool) -> Imported:
    if not (spool.count or source.params or source.identity):
        return _report(source, None, "empty")
    key = source.identity or spool.fingerprint()
    earlier = recognise(api, source, spool, key)
    tags = {as_name(name): made_storable(text) for name, text in source.tags.items()}
    tags |= {KEY_TAG: key, PLACE_TAG: made_storable(source.place)}
    run = earlier.run if earlier else _create(api, source, tags)
    if run.deleted_at:
        source.remarks.append(
            f"Its run is in the trash. Use `towerwatch undelete {run.id[:8]}`, or "
            "`delete --purge` to import it anew."
        )
        return _report(source, run, "trashed")
    if earlier and earlier.is_copy:
        return _report(source, run, "unchanged")
    relabelled = earlier is not None and _relabel(api, run, source, tags)
    points = _send(api, run, source, spool, held=earlier.overlap.shared if earlier else 0)
    files = copy_files(api, run.id, source)
    ended = _end(api, run, source, grown=points > 0)
    changed = relabelled or points or files or ended
    result: Result = "new" if not earlier else "updated" if changed else "unchanged"
    return _report(source, run, result, points=points, files=files)


def _report(
    source: Source, run: RunBrief | None, result: Result, points: int = 0, files: int = 0
) -> Imported:
    return Imported(
        id=run.id if run else None,
        name=run.name if run else as_name(source.name),
        source=made_storable(source.place),
        result=result,
        points=points,
        files=files,
        failures=source.failures,
        left_out=source.left_out,
        remarks=list(map(made_storable, source.remarks)),
    )


def _create(api: Api, source: Source, tags: dict[str, str]) -> Run:
    new = NewRun(
        name=as_name(source.name),
        project=as_name(source.project),
        group=source.group and as_name(source.group),
        notes=made_storable(source.notes),
        params=_params(source),
        tags=tags,
        submitter=_submitter(api, source),
        started_at=as_moment(source.started_at),
    )
    return api.create("/runs", Run, new.model_dump(mode="json", exclude_unset=True))


def _submitter(api: Api, source: Source) -> str | None:
    """Only an admin may name another. A member's imports are recorded as that member's."""
    if source.submitter and api.get("/session", Session).role == "admin":
        return as_name(source.submitter)
    return None


def _params(source: Source) -> dict[str, Any]:
    return {
        as_name(name): made_storable(value) if isinstance(value, str) else value
        for name, value in source.params.items()
    }


def _relabel(api: Api, run: RunBrief, source: Source, tags: dict[str, str]) -> bool:
    """The name, project, group and notes are left alone: people change those here."""
    change = {
        "params": dict(item for item in _params(source).items() if item not in run.params.items()),
        "tags": dict(tags.items() - run.tags.items()),
    }
    if changed := any(change.values()):
        api.patch(route("runs", run.id), Run, change)
    return changed


def _send(api: Api, run: RunBrief, source: Source, spool: Spool, held: int) -> int:
    stored = sum(summary.count for summary in run.summary.values())
    sent, refusals = 0, set()
    with work_bar() as bar:
        task = bar.add_task("Sending", total=spool.count - held, detail="")
        for series in spool.batches():
            # The same in the next import, should this one be killed with a batch on its way.
            content = MetricsBatch(series=series).model_dump_json()
            batch_id = hashlib.sha256(f"{stored + sent} {content}".encode()).hexdigest()
            body = json.loads(content) | {"batch_id": batch_id}
            try:
                api.create(route("runs", run.id, "metrics"), BatchReceipt, body)
            except RefusedError as refusal:
                if refusal.problem.status != HTTPStatus.UNPROCESSABLE_ENTITY:
                    raise
                refusals.add(str(refusal))  # Of series past a limit. The others were stored.
            sent += sum(len(points.steps) for points in series)
            bar.update(task, completed=sent)
    if not refusals:
        return sent
    for cause in sorted(refusals):
        source.fail(f"Not every point was imported: {cause}.")
    return sum(one.count for one in api.get(route("runs", run.id), Run).summary.values()) - stored


def _end(api: Api, run: RunBrief, source: Source, *, grown: bool) -> bool:
    """Returns whether the run's state or its end had to change."""
    has_ended = run.state in FINAL_STATES
    if reopened := has_ended and run.state != source.state:
        api.post(route("runs", run.id, "resume"), Run)
    if source.state is None:
        return reopened
    ended_at = as_moment(source.ended_at)
    # A log with no times ends when it was last written, and saving it again is no news.
    moved = ended_at not in (None, run.ended_at) and (source.timed or grown)
    if due := not has_ended or reopened or moved:
        finish = Finish(state=source.state, ended_at=ended_at)
        api.post(route("runs", run.id, "finish"), Run, finish.model_dump(mode="json"))
    return due

"""A run's series as the bytes of a CSV file, or of one of TensorBoard's event files."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from towerwatch.api import Api
from towerwatch.connection import TowerwatchError
from towerwatch.formats.csv_cells import number_cell, text_cell
from towerwatch.formats.record_frames import framed
from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.metrics import Series
from towerwatch.wire.runs import Run
from towerwatch_cli.exchange.event_messages import Event, Hparams
from towerwatch_cli.exchange.stored_series import pages
from towerwatch_cli.progress import work_bar

_SESSION_TAG = b"_hparams_/session_start_info"


def as_csv(api: Api, run: Run) -> Iterator[bytes]:
    """A row for each point, since series differ in their steps and may have one step twice."""
    yield b"name,step,value,time\n"
    for page in _every_page(api, run):
        name, values = text_cell(page.name), map(number_cell, np.array(page.values))
        points = zip(page.steps, values, page.times, strict=True)
        yield "".join(
            f"{name},{step},{value},{time:.3f}\n" for step, value, time in points
        ).encode()


def events_file(run: Run, folder: Path) -> Path:
    """An earlier export of the run keeps its name, which was not final while the run was queued."""
    ending = f".towerwatch.{run.id[:8]}"
    present = sorted(folder.glob("*tfevents*"))
    if others := [file for file in present if not file.name.endswith(ending)]:
        raise TowerwatchError(
            f"{others[0]} is of another run, and TensorBoard would show the two as one. Name a "
            "folder for this run alone."
        )
    return present[0] if present else folder / f"events.out.tfevents.{int(_start(run))}{ending}"


def as_events(api: Api, run: Run) -> Iterator[bytes]:
    """Scalars are in the older form, of 32 bits, which is the one that every reader takes."""
    yield framed(Event(wall_time=_start(run), file_version=b"brain.Event:2").SerializeToString())
    if run.params:
        yield framed(_hparams(run))
    for page in _every_page(api, run):
        event, frames = Event(), []
        scalar = event.summary.values.add(tag=page.name.encode())
        for point in zip(page.steps, page.values, page.times, strict=True):
            event.step, scalar.simple_value, event.wall_time = point
            frames.append(framed(event.SerializeToString()))
        yield b"".join(frames)


def _every_page(api: Api, run: Run) -> Iterator[Series]:
    with work_bar() as bar:
        total = sum(summary.count for summary in run.summary.values())
        task = bar.add_task("Series", total=total, detail="")
        for name in sorted(run.summary):
            for page in pages(api, run, name):
                yield page
                bar.advance(task, len(page.steps))


def _start(run: Run) -> float:
    return (run.started_at or run.created_at).timestamp()


def _hparams(run: Run) -> bytes:
    hparams = Hparams()
    hparams.start.start_time = _start(run)
    for name, given in run.params.items():
        value = hparams.start.params.add(name=name.encode()).value
        if isinstance(given, bool):
            value.flag = given
        elif isinstance(given, float) or (isinstance(given, int) and abs(given) <= MAX_STEP):
            value.number = given
        else:
            value.text = (given if isinstance(given, str) else json.dumps(given)).encode()
    event = Event(wall_time=_start(run))
    plugin = event.summary.values.add(tag=_SESSION_TAG).metadata.plugin
    plugin.name, plugin.content = b"hparams", hparams.SerializeToString()
    return bytes(event.SerializeToString())

"""Watch a run from the terminal until it ends."""

import codecs
import sys
from collections.abc import Iterator

from towerwatch.api import Api, route
from towerwatch.connection import RefusedError, TowerwatchError, UnreachableError
from towerwatch.event_stream import follow
from towerwatch.wire.events import (
    CheckpointEvent,
    Event,
    LogEvent,
    MetricsEvent,
    ReloadEvent,
    RewindEvent,
    StateEvent,
)
from towerwatch.wire.runs import Run
from towerwatch_cli.output import plain, remark
from towerwatch_cli.progress import work_bar


def follow_progress(api: Api, run: Run) -> Run:
    """Show a bar and a line for each epoch, and return the run as it ended."""
    with work_bar() as bar:
        task = bar.add_task(run.state, total=run.total_steps, completed=run.step, detail="")
        _remark_state(run.state, run.state_reason)
        scores: dict[str, float] = {}
        for event in _events(api, run):
            match event:
                case StateEvent(state="queued" | "running" | "paused"):
                    bar.update(task, description=event.state)
                    _remark_state(event.state, event.reason)
                case RewindEvent():
                    bar.reset(task, completed=event.step)
                    remark(f"Attempt {event.attempt} goes on from step {event.step}.")
                case MetricsEvent():
                    latest = {series.name: series.values[-1] for series in event.series}
                    scores |= {name: v for name, v in latest.items() if name.startswith("val/")}
                    if "train/loss" in latest:
                        detail = f"step {event.step}, train/loss {latest['train/loss']:.4g}"
                        bar.update(task, completed=event.step, detail=detail)
                case CheckpointEvent(kind="scored"):
                    figures = "".join(f"  {name} {value:.4g}" for name, value in scores.items())
                    remark(f"epoch {event.epoch}  step {event.step}/{run.total_steps}{figures}")
    return api.get(route("runs", run.id), Run)


def demand_success(run: Run) -> None:
    if run.state != "succeeded":
        reason = f": {run.state_reason}" if run.state_reason else "."
        raise TowerwatchError(
            f"The run ended as {run.state}{reason}\nIts log: towerwatch logs {run.id[:8]}"
        )
    best = run.best
    score = f" Its best {best.metric} is {best.value:.4g}, at epoch {best.epoch}." if best else ""
    remark(f"The run succeeded.{score} Get the model with: towerwatch download {run.id[:8]}")


def print_log(api: Api, run: Run, *, follow_to_end: bool) -> None:
    offset = _print_log_from(api, run, 0)
    for event in _events(api, run) if follow_to_end else ():
        if isinstance(event, LogEvent) and event.offset == offset:
            _write(event.text)
            offset += len(event.text.encode())
        elif isinstance(event, ReloadEvent) or (
            isinstance(event, LogEvent) and event.offset + len(event.text.encode()) > offset
        ):
            offset = _print_log_from(api, run, offset)


def _print_log_from(api: Api, run: Run, offset: int) -> int:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        with api.stream(route("runs", run.id, "log"), {"Range": f"bytes={offset}-"}) as response:
            for chunk in response.iter_bytes():
                _write(decoder.decode(chunk))
                offset += len(chunk)
    except RefusedError as refusal:
        if refusal.problem.status != 416:  # Nothing has been written past `offset`.
            raise
    return offset


def _write(text: str) -> None:
    sys.stdout.write(plain(text) if sys.stdout.isatty() else text)
    sys.stdout.flush()


def _events(api: Api, run: Run) -> Iterator[Event]:
    def on_outage(error: UnreachableError) -> None:
        remark(f"{error} Waiting for it to come back.")

    try:
        yield from follow(api, run.id, run.last_event_id, on_outage)
    except KeyboardInterrupt:
        remark(f"The run goes on. To end it: towerwatch cancel {run.id[:8]}")
        raise


def _remark_state(state: str, reason: str | None) -> None:
    remark(f"{state}: {reason}" if reason else state)

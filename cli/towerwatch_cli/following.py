"""Watch a run from the terminal until it ends."""

import codecs
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from towerwatch.api import Api, route
from towerwatch.connection import RefusedError, TowerwatchError, UnreachableError
from towerwatch.event_stream import follow
from towerwatch.wire.checkpoints import Checkpoint
from towerwatch.wire.events import (
    CheckpointEvent,
    Event,
    FindingEvent,
    LogEvent,
    MetricsEvent,
    ReloadEvent,
    RewindEvent,
    StateEvent,
)
from towerwatch.wire.runs import Run
from towerwatch_cli.findings import findings_of, next_command
from towerwatch_cli.output import plain, remark
from towerwatch_cli.progress import work_bar

_RETRY_SECONDS = 0.5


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
                    scores |= {name: v for name, v in latest.items() if _is_headline(name)}
                    if "train/loss" in latest:
                        detail = f"step {event.step}, train/loss {latest['train/loss']:.4g}"
                        bar.update(task, completed=event.step, detail=detail)
                case FindingEvent():
                    _remark_finding(event)
                case CheckpointEvent(kind="scored"):
                    figures = "".join(f"  {name} {value:.4g}" for name, value in scores.items())
                    remark(f"epoch {event.epoch}  step {event.step}/{run.total_steps}{figures}")
    return api.get(route("runs", run.id), Run)


def demand_success(api: Api, run: Run) -> None:
    advice = "".join(
        f"\nFor {finding.kind}: {command}"
        for finding in (findings_of(api, run) if run.findings else [])
        if finding.cleared_step is None and (command := next_command(api, run, finding))
    )
    if run.state != "succeeded":
        reason = f": {run.state_reason}" if run.state_reason else "."
        raise TowerwatchError(
            f"The run ended as {run.state}{reason}\nIts log: towerwatch logs {run.id[:8]}{advice}"
        )
    best = run.best
    score = f" Its best {best.metric} is {best.value:.4g}, at epoch {best.epoch}." if best else ""
    model = f"Get the model with: towerwatch download {run.id[:8]}"
    remark(f"The run succeeded.{score} {model}{advice}")


def follow_checkpoints(api: Api, run: Run) -> Iterator[Checkpoint]:
    """Those that are kept, and then each new one until the run ends."""
    seen: set[str] = set()
    # Any checkpoint that the first listing misses has its event after the run's `last_event_id`.
    for event in chain([ReloadEvent(run=run.id)], _events(api, run)):
        announced = event if isinstance(event, CheckpointEvent) and event.id not in seen else None
        if announced or isinstance(event, ReloadEvent):
            kept = _kept_checkpoints(api, run)
            yield from (checkpoint for checkpoint in kept if checkpoint.id not in seen)
            seen.update(checkpoint.id for checkpoint in kept)
        if announced and announced.id not in seen:
            remark(f"The checkpoint of step {announced.step} has already been pruned.")


def _kept_checkpoints(api: Api, run: Run) -> list[Checkpoint]:
    """Waits out a restart of the server, as the stream of events does."""
    while True:
        with suppress(UnreachableError):
            return api.items(route("runs", run.id, "checkpoints"), Checkpoint)
        time.sleep(_RETRY_SECONDS)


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


def _is_headline(name: str) -> bool:
    """A segmenter also has a Dice for each of up to 255 structures, which fit no line."""
    return name.startswith("val/") and name.count("/") == 1


def _remark_finding(event: FindingEvent) -> None:
    """An error ends the run, and is told as the reason for that."""
    if event.cleared:
        remark(f"{event.kind} no longer holds.")
    elif event.severity != "error":
        remark(f"{event.severity}: {event.message} {event.advice}")


def _remark_state(state: str, reason: str | None) -> None:
    remark(f"{state}: {reason}" if reason else state)

"""The data of each server-sent event. A model's `event` is its name in the stream."""

from typing import ClassVar

from pydantic import Field

from towerwatch.wire.base import Number, Reply
from towerwatch.wire.checkpoints import CheckpointKind
from towerwatch.wire.findings import FindingKind, Severity
from towerwatch.wire.runs import RunState


class Event(Reply):
    event: ClassVar[str]
    run: str


class StateEvent(Event):
    event = "state"
    state: RunState
    reason: str | None


class LivePoints(Reply):
    name: str
    steps: list[int]
    values: list[Number]
    times: list[float]


class MetricsEvent(Event):
    event = "metrics"
    step: int
    series: list[LivePoints]
    complete: bool = Field(description="False when a large batch was cut short: read the series.")


class LogEvent(Event):
    event = "log"
    offset: int = Field(description="Where `text` starts in the run's log, in UTF-8 bytes.")
    text: str


class CheckpointEvent(Event):
    event = "checkpoint"
    id: str
    kind: CheckpointKind
    step: int
    epoch: int


class FindingEvent(Event):
    event = "finding"
    kind: FindingKind
    severity: Severity
    step: int
    message: str
    advice: str
    cleared: bool = Field(description="True when a finding stops holding, at `step`.")


class RewindEvent(Event):
    """A new attempt starts from `step`: forget the points after it, `system/*` aside."""

    event = "rewind"
    step: int
    attempt: int


class ReloadEvent(Event):
    """Events were missed and are no longer kept: read the run afresh."""

    event = "reload"


EVENTS: dict[str, type[Event]] = {model.event: model for model in Event.__subclasses__()}

"""Runs and their attempts."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field, JsonValue, model_validator

from towerwatch.spec.schema import ResolvedSpec, RunSpec
from towerwatch.wire.base import Name, Number, Page, Reply, Request, Text
from towerwatch.wire.findings import FindingBrief
from towerwatch.wire.metrics import Summary

RunState = Literal["queued", "running", "paused", "succeeded", "failed", "cancelled", "lost"]
FINAL_STATES: frozenset[RunState] = frozenset({"succeeded", "failed", "cancelled"})
RunKind = Literal["queued", "tracked"]
AttemptOutcome = Literal["succeeded", "failed", "crashed", "interrupted", "expired"]
Priority = Annotated[int, Field(ge=-1000, le=1000, description="Higher goes first.")]


def _in_our_era(moment: datetime) -> datetime:
    if not datetime(1970, 1, 1, tzinfo=UTC) <= moment < datetime(9000, 1, 1, tzinfo=UTC):
        raise ValueError("expected a time between the years 1970 and 9000")
    return moment


Moment = Annotated[AwareDatetime, AfterValidator(_in_our_era)]


class NewRun(Request):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"name": "baseline", "spec": {"dataset": "digits", "epochs": 5, "towers": 2}},
                {"name": "my-script", "params": {"learning_rate": 0.01}},
            ]
        }
    )

    spec: RunSpec | None = Field(None, description="Leave it out to track a run of your own.")
    params: dict[Name, JsonValue] | None = Field(None, description="For a tracked run.")
    id: str | None = Field(
        None,
        pattern="^[0-9a-f]{32}$",
        description="For a tracked run whose script needs its id before the server has answered.",
    )
    name: Name | None = Field(
        None, description="By default, the data set's name and the start of the run's id."
    )
    project: Name = Field("default", description="The project to file it in.")
    group: Name | None = Field(None, description="A label for runs that go together.")
    tags: dict[Name, Text] = Field(
        default_factory=dict, description="Text by key, such as `owner: lab`."
    )
    notes: Text = Field("", description="What the run is for.")
    submitter: Name | None = Field(None, description="GPUs are shared fairly among submitters.")
    priority: Priority = 0
    preemptible: bool = Field(True, description="Whether it may be interrupted for another run.")
    started_at: Moment | None = Field(None, description="Of a tracked run. Default: now.")
    silence_seconds: float | None = Field(
        None,
        gt=0,
        le=1e9,
        description="A tracked run that is silent for this long is `lost`. Default: 45.",
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.spec is not None and self.params is not None:
            raise ValueError("a queued run's params are its spec: send `spec` or `params`")
        if self.spec is not None and (self.started_at or self.silence_seconds):
            raise ValueError("`started_at` and `silence_seconds` are for a run with no `spec`")
        if self.spec is not None and self.id:
            raise ValueError("the server chooses a queued run's `id`")
        if self.spec is None and (self.priority != 0 or not self.preemptible):
            raise ValueError("`priority` and `preemptible` order the queue, so they need a `spec`")
        return self


class RunChange(Request):
    """Only the fields that are sent change."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "baseline", "tags": {"owner": "lab"}}]}
    )

    name: Name | None = None
    project: Name | None = None
    group: Name | None = Field(None, description="null takes the run out of its group.")
    notes: Text | None = None
    tags: dict[Name, Text | None] = Field(
        default_factory=dict, description="Merged into the run's tags; null removes one."
    )
    params: dict[Name, JsonValue] | None = Field(None, description="Merged into a tracked run's.")
    priority: Priority | None = None
    preemptible: bool | None = None


class Finish(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"state": "failed", "reason": "Out of memory."}]}
    )

    state: Literal["succeeded", "failed", "cancelled", "lost"] = Field(
        "succeeded", description="`lost` if it is not known how the script ended."
    )
    reason: Text | None = None
    ended_at: Moment | None = Field(None, description="Default: now.")


class NewFork(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"checkpoint": "best", "spec": {"epochs": 20}}]}
    )

    checkpoint: Text = Field(
        "latest", description="A checkpoint's id, `best` or `latest`; or `start`, to train afresh."
    )
    spec: dict[Text, JsonValue] = Field(
        default_factory=dict, description="Changes, merged into the parent's spec."
    )
    name: Name | None = Field(None, description="The new run's.")
    submitter: Name | None = None
    priority: Priority | None = None


class Environment(Reply):
    """What decides the bits of a training step, apart from the spec and the data."""

    device: Literal["cpu", "gpu"]
    hardware: str = Field(description="Where the machines differ, that of each in turn.")
    tensorflow: str
    keras: str
    towers: int = Field(description="On each machine.")
    machines: int
    intra_op_threads: int
    inter_op_threads: int
    onednn: bool
    deterministic: bool


class Partner(Reply):
    worker: str
    gpus: list[int]


class Attempt(Reply):
    number: int
    worker: str
    gpus: list[int]
    partners: list[Partner] = Field(description="The other machines of a run on several.")
    start_step: int
    started_at: datetime
    ended_at: datetime | None
    outcome: AttemptOutcome | None = Field(
        description="`failed`: an error that would only repeat. `crashed`: its process died. "
        "`expired`: its lease ran out. `interrupted`: it was asked to stop."
    )
    reason: str | None
    environment: Environment | None
    exact: bool | None = Field(
        description="Whether it gives the bits of an unbroken run; null until it has started."
    )
    inexact_reasons: list[str]


class Best(Reply):
    checkpoint: str
    epoch: int
    step: int
    metric: str
    value: float
    metrics: dict[str, Number]


class Parent(Reply):
    run: str
    checkpoint: str
    step: int


class RunBrief(Reply):
    id: str
    kind: RunKind = Field(
        description="A worker trains a `queued` run, and a script a `tracked` one."
    )
    name: str
    project: str
    group: str | None
    submitter: str | None
    state: RunState
    state_reason: str | None = Field(description="What it waits for, or why it ended as it did.")
    step: int = Field(description="The updates done.")
    total_steps: int | None
    epoch: int | None
    dataset: str | None = Field(description="With its version, as in `flowers@2`.")
    priority: int
    preemptible: bool
    best: Best | None = Field(description="Its best checkpoint.")
    current_attempt: Attempt | None = Field(None, description="While a worker trains it.")
    findings: list[FindingBrief] = Field(description="Those that stand, the gravest first.")
    summary: dict[str, Summary] = Field(description="Of each series, by name.")
    params: dict[str, JsonValue] = Field(description="By dotted name. A queued run's are its spec.")
    tags: dict[str, str]
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    deleted_at: datetime | None = Field(description="When it was put in the trash.")


class RunPage(Page[RunBrief]):
    total: int = Field(description="The runs that match, on all pages.")


class Run(RunBrief):
    notes: str
    parent: Parent | None = Field(description="Where a fork left its parent.")
    spec: ResolvedSpec | None = Field(description="With every default filled in.")
    attempts: list[Attempt] = Field(description="One for each time that a worker took it.")
    size_bytes: int
    last_event_id: int = Field(description="Stream events after this one to miss nothing.")


class Fork(Run):
    next_learning_rate: float = Field(description="The rate of the fork's first step.")


class DryRun(Reply):
    spec: ResolvedSpec | None
    total_steps: int | None

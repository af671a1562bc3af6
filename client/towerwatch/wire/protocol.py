"""The conversation between a worker and the server. It is not public API."""

from typing import Annotated, Literal

from pydantic import Field

from towerwatch.spec.parts import Tta
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.base import Name, Number, Reply, Step, Text
from towerwatch.wire.datasets import DatasetFacts, ImportOptions, Split
from towerwatch.wire.limits import Limits
from towerwatch.wire.queue import Gpu
from towerwatch.wire.reports import BlobRef, Report
from towerwatch.wire.runs import Environment
from towerwatch.wire.volumes import VolumeFacts

PROTOCOL = 9
"""Raise it with any change here, in the reports or in the spec that an older side would misread."""

PROTOCOL_HEADER = "Towerwatch-Protocol"
ATTEMPT_TOKEN_HEADER = "Towerwatch-Attempt-Token"

StopRequest = Literal["cancel", "pause", "preempt"]


class WorkerInfo(Reply):
    id: Name = Field(repr=False, description="A secret: whoever knows it can act as this worker.")
    name: Name
    cpu_slots: int = Field(ge=0, le=4096, description="How many runs it trains on its CPU at once.")
    gpus: list[Gpu]
    data_roots: list[Text] = Field(default_factory=list)
    models: list[Name] = Field(default_factory=list, description="The plug-ins that it has.")
    peer_address: Name | None = None
    unavailable: Text | None = Field(None, description="Why it must be given no job.")


class Claim(Reply):
    worker: WorkerInfo
    holding: list[Step] = Field(
        description="Every attempt the worker knows of. Any other in its name was lost on the way."
    )
    wait_seconds: float = Field(ge=0, le=60)
    process: Name = Field(description="Made up each time the worker starts.")
    number: Step = Field(description="Counts that process's claims.")


class Departure(Reply):
    worker_id: Name = Field(repr=False)
    for_good: bool = Field(False, description="It will not be back, and is to be forgotten.")


class ImportJob(Reply):
    kind: Literal["import"] = "import"
    dataset: str
    filename: str = Field(description="Without an upload, a path in the worker's data roots.")
    upload: BlobRef | None
    options: ImportOptions

    @property
    def title(self) -> str:
        return f"The import of {self.dataset}"

    def inputs(self) -> list[BlobRef]:
        """The files that must be at hand before the job starts."""
        return [self.upload] if self.upload else []

    def shards(self) -> list[BlobRef]:
        """Of the data set that the job reads."""
        return []


class DatasetFiles(Reply):
    facts: DatasetFacts
    index: BlobRef
    shards: list[BlobRef]


class ResumePoint(Reply):
    state: BlobRef
    environment: Environment = Field(description="Of the attempt that wrote the checkpoint.")


class InitFile(Reply):
    file: BlobRef
    origin: str = Field(description="An upload's file name, or which run and step it is from.")
    classes: list[str] | None = Field(description="What its head stands for, if that is known.")


class TrainJob(Reply):
    kind: Literal["train"] = "train"
    run: str
    name: str
    spec: ResolvedSpec
    dataset: DatasetFiles
    resume: ResumePoint | None
    init: InitFile | None = Field(None, description="Never beside `resume`, nor for the hub.")

    @property
    def title(self) -> str:
        return f"Run {self.name}"

    def inputs(self) -> list[BlobRef]:
        state = [self.resume.state] if self.resume else []
        weights = [self.init.file] if self.init else []
        return [*state, *weights, self.dataset.index]

    def shards(self) -> list[BlobRef]:
        return self.dataset.shards


class TrainedModel(Reply):
    """All that it takes to build a checkpoint's model again, and to feed it."""

    run_name: str
    spec: ResolvedSpec
    classes: list[str]
    max_side: int | None = Field(description="Of the data set that it was trained on.")
    volumes: VolumeFacts | None = Field(None, description="Of the same.")
    state: BlobRef


class PredictJob(Reply):
    kind: Literal["predict"] = "predict"
    model: TrainedModel
    tta: Tta
    filename: str
    upload: BlobRef
    top: int
    embedding: bool
    item_count: int = Field(description="From earlier attempts. This one goes on after them.")
    error_count: int

    @property
    def title(self) -> str:
        return f"The prediction of {self.filename} by {self.model.run_name}"

    def inputs(self) -> list[BlobRef]:
        return [self.model.state, self.upload]

    def shards(self) -> list[BlobRef]:
        return []


class EvaluateJob(Reply):
    kind: Literal["evaluate"] = "evaluate"
    model: TrainedModel
    tta: Tta
    dataset: DatasetFiles
    split: Split

    @property
    def title(self) -> str:
        return f"The evaluation of {self.model.run_name}"

    def inputs(self) -> list[BlobRef]:
        return [self.model.state, self.dataset.index]

    def shards(self) -> list[BlobRef]:
        return self.dataset.shards


JobOrder = Annotated[ImportJob | TrainJob | PredictJob | EvaluateJob, Field(discriminator="kind")]


class Assignment(Reply):
    attempt: int
    token: str = Field(repr=False)
    lease_seconds: float
    gpus: list[int]
    job: JobOrder
    limits: Limits
    rank: int = Field(0, description="Among a run's machines. Only the first, 0, reports.")

    @property
    def machines(self) -> int:
        return self.job.spec.machines if self.job.kind == "train" else 1


class Peer(Reply):
    """One of a run's machines, ready to start."""

    name: Name
    host: Name
    port: int = Field(ge=1, le=65535)
    threads: int = Field(ge=1, description="How many cores it has for the run.")

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Heartbeat(Reply):
    system: dict[Name, Number] = Field(default_factory=dict, description="`system/*` samples.")
    peer: Peer | None = None
    stopping: bool = Field(False, description="It is stopping, so any other machines must too.")


class CrewNews(Reply):
    """What one of a run's machines must know of the others."""

    peers: list[Peer] | None = Field(description="By rank, once all are ready.")
    stopping: bool
    broken: bool = Field(description="One has left, so the rest can neither go on nor save.")


class HeartbeatReply(Reply):
    stop: StopRequest | None
    crew: CrewNews | None = None


class Entry(Reply):
    sequence: Step
    report: Report


class LogText(Reply):
    start: int = Field(description="Byte offsets in the child's own log file.")
    end: Step
    text: Text


class Delivery(Reply):
    entries: list[Entry] = Field(default_factory=list)
    log: LogText | None = None


class Receipt(Reply):
    """How far the server has come. A worker goes on from here, whatever it thought it had sent."""

    sequence: int
    log_offset: int

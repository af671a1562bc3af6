"""Workers, their devices, and the queue as people see it."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from towerwatch.wire.base import Reply

JobKind = Literal["import", "train", "predict", "evaluate"]


class Gpu(Reply):
    index: int = Field(description="As nvidia-smi numbers it.")
    uuid: str
    name: str
    memory_bytes: int
    unavailable: str | None = Field(None, description="Why the queue must leave it alone.")


class Job(Reply):
    kind: JobKind
    id: str | None = Field(description="Of the prediction or the evaluation.")
    run: str | None = Field(description="The id of the run that trains, or whose model is used.")
    name: str = Field(description="Of the run, or of the data set being imported.")
    submitter: str | None
    priority: int
    device: Literal["auto", "gpu", "cpu"] = Field(description="What it asks for.")
    towers: int = Field(description="On each machine.")
    machines: int


class HeldJob(Job):
    gpus: list[int]
    since: datetime


class QueuedJob(Job):
    reason: str
    since: datetime


class Worker(Reply):
    id: str
    name: str
    online: bool
    last_seen_at: datetime
    unavailable: str | None = Field(description="Why it takes no jobs, though it is online.")
    cpu_slots: int
    gpus: list[Gpu]
    data_roots: list[str] = Field(description="The folders that its imports may read.")
    models: list[str] = Field(description="The plug-in models that it can build.")
    peer_address: str | None = Field(description="With one, it joins in runs on several machines.")
    jobs: list[HeldJob]

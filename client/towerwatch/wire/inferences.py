"""What predictions and evaluations share: each puts one checkpoint's model to work, as a job."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from towerwatch.spec.parts import Tta
from towerwatch.wire.base import Name, Reply, Request
from towerwatch.wire.runs import Attempt, RunState

InferenceKind = Literal["predict", "evaluate"]
NOUNS: dict[InferenceKind, str] = {"predict": "prediction", "evaluate": "evaluation"}


class NewInference(Request):
    tta: Tta | None = Field(None, description="Default: the run's `validation.tta`.")
    submitter: Name | None = Field(None, description="Default: the run's.")


class Inference(Reply):
    id: str
    run: str
    checkpoint: str
    step: int
    epoch: int
    tta: Tta
    submitter: str | None
    state: RunState = Field(description="Never `paused` or `lost`.")
    state_reason: str | None = Field(description="What it waits for, or why it ended as it did.")
    error: str | None = Field(description="Why it failed.")
    progress: float = Field(description="From 0 to 1.")
    attempts: list[Attempt]
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None

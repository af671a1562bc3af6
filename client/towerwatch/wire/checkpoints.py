"""Checkpoints, and each epoch's scores."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field

from towerwatch.wire.base import Number, Reply, Request

CheckpointKind = Literal["scored", "resume"]


class Checkpoint(Reply):
    id: str
    kind: CheckpointKind = Field(
        description="Both hold the state to go on from; a scored one also holds a model."
    )
    step: int
    epoch: int
    value: Number | None = Field(description="Of the spec's `checkpoints.metric`.")
    metrics: dict[str, Number]
    best: bool = Field(description="True for the one checkpoint that `best` names.")
    pinned: bool = Field(description="If so, it is never pruned.")
    has_masks: bool = Field(False, description="A segmenter's, of its validation cases.")
    size: int = Field(description="Of model.keras; for a resume checkpoint, of its state.")
    sha256: str = Field(description="Of the same file.")
    state_sha256: str = Field(description="Of the weights, optimiser and counters together.")
    created_at: datetime


class CheckpointChange(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"pinned": True}]})

    pinned: bool


class Variable(Reply):
    name: str
    shape: list[int]
    trainable: bool


class Epoch(Reply):
    epoch: int
    step: int
    metrics: dict[str, Number] = Field(description="`train/*` are means over the epoch.")


class ClassScores(Reply):
    name: str
    precision: float = Field(description="0 for a class that was never predicted.")
    recall: float = Field(description="0 for a class with no examples.")
    f1: float
    support: int


class Confusion(Reply):
    epoch: int
    step: int
    classes: list[str]
    matrix: list[list[int]] = Field(description="Rows are the truth, columns the prediction.")
    per_class: list[ClassScores]

"""What a job's child process has to say, in the order that it goes through the outbox."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from towerwatch.spec.timeline import Position
from towerwatch.wire.base import Name, Number, Reply, Step, Text
from towerwatch.wire.card import Card
from towerwatch.wire.checkpoints import Variable
from towerwatch.wire.datasets import DatasetFacts, DatasetProblem
from towerwatch.wire.metrics import Points
from towerwatch.wire.runs import Environment
from towerwatch.wire.warm_start import WarmStart
from towerwatch.wire.weight_stats import NewHistogram, Statistic, WatchedLayers

EpochNumber = Annotated[int, Field(ge=0, lt=2**31)]

CONTRADICTED_MARGIN = -3.0
"""A mean margin at which the model has held some other class to be 20 times as likely."""


class BlobRef(Reply):
    """A file, named by its content."""

    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    size: Step


class BaseReport(Reply):
    def attachments(self) -> list[BlobRef]:
        """The files that the server must hold before it can accept this report."""
        return []


class Started(BaseReport):
    kind: Literal["started"] = "started"
    environment: Environment
    inexact_reasons: list[str]
    layers: WatchedLayers
    variables: list[Variable]
    warm_start: WarmStart | None = None


class FileWritten(BaseReport):
    kind: Literal["file"] = "file"
    name: Name
    file: BlobRef

    def attachments(self) -> list[BlobRef]:
        return [self.file]


class Metrics(BaseReport):
    kind: Literal["metrics"] = "metrics"
    step: Step
    epoch: EpochNumber
    series: list[Points]


class LogPoint(BaseReport):
    kind: Literal["log_point"] = "log_point"
    step: Step
    statistics: dict[Statistic, list[Number]]


class Histograms(BaseReport):
    """One of each for every watched tensor, at some of the log points."""

    kind: Literal["histograms"] = "histograms"
    step: Step
    weights: list[NewHistogram]
    gradients: list[NewHistogram]


class MarginCounts(Reply):
    """How the model has taken each class's training labels, by their mean margins so far."""

    epochs: int = Field(description="That the means are over.")
    agreed: list[int] = Field(description="Above zero.")
    doubted: list[int] = Field(description="The rest, less those that are `contradicted`.")
    contradicted: list[int] = Field(description="Below `CONTRADICTED_MARGIN`.")
    worst: list[int] = Field(description="The indices of the lowest few, lowest first.")


class EpochExamples(BaseReport):
    """At each epoch's end, and after each validation of a classifier."""

    kind: Literal["examples"] = "examples"
    split: Literal["train", "validation"]
    step: Step
    epoch: EpochNumber
    table: BlobRef = Field(description="An `ExampleTable`.")
    class_losses: list[Number | None] | None = Field(
        None, description="A classifier's mean for each label. Null if the epoch met none."
    )
    margins: MarginCounts | None = Field(None, description="Of a classifier's training split.")

    def attachments(self) -> list[BlobRef]:
        return [self.table]


class Checkup(BaseReport):
    """All up to this step has been reported: it is time to look for findings."""

    kind: Literal["checkup"] = "checkup"
    step: Step


class Breakdown(BaseReport):
    """Where a number that is not finite first arose. The run then fails."""

    kind: Literal["breakdown"] = "breakdown"
    step: Step
    place: Literal["output", "loss", "gradient", "variable"]
    layers: list[Text] = Field(min_length=1, description="The first to go, and some that followed.")
    variable: Text | None = Field(None, description="Its path in the state, if that is the place.")
    loss: Number | None = None
    examples: list[int] = Field([], description="The step's, with the `affected` ones first.")
    affected: int = Field(0, description="How many gave such an output or loss.")
    largest: Number = Field(0, description="The largest finite output on the way, in magnitude.")

    def describe(self) -> str:
        layer, step = self.layers[0], self.step
        if self.place == "variable":
            return f"{self.variable} is not finite after step {step}, so the state was not saved."
        finite = self.loss is not None and math.isfinite(self.loss)
        culprit = "gradient is not finite" if finite else f"loss is {self.loss}"
        whom = f"for {self.affected} of the step's {len(self.examples)} examples"
        origins = {
            "output": f"The first layer whose output is not finite is {layer}, {whom}.",
            "loss": f"The outputs of {layer} are finite, and their loss overflows.",
            "gradient": f"Going back from the loss, the first layer that it spoils is {layer}.",
        }
        return (
            f"The {culprit} at step {step}, so that update was not applied. {origins[self.place]}"
        )


class ConfusionCells(Reply):
    """The cells of a confusion matrix that are not 0."""

    classes: Step
    places: list[Step] = Field(description="The truth times `classes`, plus the prediction.")
    counts: list[Step]

    @model_validator(mode="after")
    def _inside_the_matrix(self) -> Self:
        low, high = min(self.places, default=0), max(self.places, default=0)
        if len(self.places) != len(self.counts) or low < 0 or high >= self.classes**2:
            raise ValueError("each count must have a place inside the matrix")
        return self


class Scores(Reply):
    metrics: dict[Text, Number] = Field(description="The epoch's figures: a row of epochs.csv.")
    confusion: ConfusionCells
    model: BlobRef
    card: Card
    cases: BlobRef | None = Field(None, description="A segmenter's `ScoredCases`.")
    masks: BlobRef | None = Field(None, description="The masks that go with them.")

    def attachments(self) -> list[BlobRef]:
        return [file for file in (self.model, self.cases, self.masks) if file]


class Checkpointed(BaseReport):
    """Follows every other report for its step."""

    kind: Literal["checkpoint"] = "checkpoint"
    epoch: EpochNumber = Field(description="Of the last finished step; 0 before the first.")
    position: Position
    state: BlobRef
    scores: Scores | None = None

    def attachments(self) -> list[BlobRef]:
        return [self.state, *self.scores.attachments()] if self.scores else [self.state]


class Progress(BaseReport):
    kind: Literal["progress"] = "progress"
    fraction: float = Field(ge=0, le=1)


class Problems(BaseReport):
    kind: Literal["problems"] = "problems"
    problems: list[DatasetProblem]


class ShardWritten(BaseReport):
    """Lets a shard leave the worker while the import goes on."""

    kind: Literal["shard"] = "shard"
    file: BlobRef

    def attachments(self) -> list[BlobRef]:
        return [self.file]


class Imported(BaseReport):
    kind: Literal["imported"] = "imported"
    facts: DatasetFacts
    index: BlobRef
    shards: list[BlobRef] = Field(description="Each was reported before, as a `shard`.")

    def attachments(self) -> list[BlobRef]:
        return [self.index]


class Predicted(BaseReport):
    """The next items of a prediction."""

    kind: Literal["predicted"] = "predicted"
    first: Step
    count: int = Field(ge=1, lt=2**31)
    errors: int = Field(ge=0, lt=2**31)
    items: BlobRef
    csv: BlobRef = Field(description="The same as rows. The first piece has the heading.")
    mask: BlobRef | None = Field(None, description="A segmenter reports one item at a time.")

    def attachments(self) -> list[BlobRef]:
        return [file for file in (self.items, self.csv, self.mask) if file]


class Evaluated(BaseReport):
    kind: Literal["evaluated"] = "evaluated"
    metrics: dict[Text, Number]
    confusion: ConfusionCells
    examples: BlobRef = Field(description="`ScoredExamples`, or a segmenter's `ScoredCases`.")
    masks: BlobRef | None = Field(None, description="The masks that go with the cases.")

    def attachments(self) -> list[BlobRef]:
        return [file for file in (self.examples, self.masks) if file]


class Outcome(BaseReport):
    """The last report. `failed` would only fail again; `crashed` is worth another attempt."""

    kind: Literal["outcome"] = "outcome"
    outcome: Literal["succeeded", "failed", "crashed", "interrupted"]
    reason: str | None = None


Report = Annotated[
    Started
    | FileWritten
    | Metrics
    | LogPoint
    | Histograms
    | EpochExamples
    | Checkup
    | Breakdown
    | Checkpointed
    | Progress
    | Problems
    | ShardWritten
    | Imported
    | Predicted
    | Evaluated
    | Outcome,
    Field(discriminator="kind"),
]

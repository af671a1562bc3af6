"""Comparisons: what differs between two runs or evaluations, and whether B scores better than A."""

from typing import Any, Literal

from pydantic import Field

from towerwatch.wire.base import Number, Reply
from towerwatch.wire.datasets import Split

Metric = Literal["accuracy", "macro_dice"]
Method = Literal["mcnemar", "bootstrap", "mcnemar_and_bootstrap"]
Outcome = Literal["better", "worse", "unclear", "declined"]
Obstacle = Literal[
    "tracked",
    "not_scored",
    "not_recorded",
    "tasks_differ",
    "classes_differ",
    "examples_differ",
    "examples_unknown",
]


class ComparedSide(Reply):
    kind: Literal["run", "evaluation"]
    id: str
    run: str = Field(description="The id of the run, or of the one whose model was evaluated.")
    name: str = Field(description="That run's.")
    dataset: str | None = Field(None, description="What it was scored on.")
    split: Split | None = None
    epoch: int | None = None
    step: int | None = None
    metrics: dict[str, Number] = Field(
        default_factory=dict, description="An evaluation's, or `val/*` less that prefix."
    )


class SpecDifference(Reply):
    path: str = Field(examples=["optimizer.learning_rate"])
    a: Any = Field(description="Null if it is not set.")
    b: Any


class ChangedExample(Reply):
    index_a: int = Field(description="In A's data set. Another version may number it otherwise.")
    index_b: int
    source: str = Field(description="Its name in A's data set.")
    label: str | None = Field(description="Null for a case.")
    a: str | float = Field(description="The predicted class, or a case's macro Dice.")
    b: str | float


class ChangedExamples(Reply):
    count: int
    items: list[ChangedExample] = Field(
        description="Up to `limit`, with the greatest change of loss, or of Dice, first."
    )


class Interval(Reply):
    """For B's score less A's. It leaves out zero just when `p_value` is below 1 - `confidence`."""

    low: float
    high: float
    confidence: float
    p_value: float = Field(description="Two-sided.")
    method: Method


class Paired(Reply):
    metric: Metric
    a: float
    b: float
    difference: float = Field(description="B less A.")
    interval: Interval | None = Field(description="Null if there are too few cases or subjects.")
    example_count: int
    subject_count: int = Field(description="An example with no known subject counts as one.")
    fixed: ChangedExamples = Field(description="Wrong in A and right in B, or with a higher Dice.")
    broken: ChangedExamples


class Declined(Reply):
    reason: Obstacle
    message: str = Field(description="Why, and what to do.")


class Comparison(Reply):
    a: ComparedSide
    b: ComparedSide
    outcome: Outcome = Field(description="Of B, against A.")
    verdict: str = Field(description="The answer, in one sentence.")
    spec_differences: list[SpecDifference]
    paired: Paired | None = Field(description="Null just when `declined` is not.")
    declined: Declined | None
    warnings: list[str] = Field(description="What to bear in mind about this pair.")

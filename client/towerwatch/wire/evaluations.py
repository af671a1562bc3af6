"""Evaluations: a model's scores on one split of a data set."""

from typing import Literal

from pydantic import ConfigDict, Field

from towerwatch.wire.base import Number, Reply, Text
from towerwatch.wire.datasets import Split
from towerwatch.wire.inferences import Inference, NewInference


class NewEvaluation(NewInference):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{}, {"dataset": "flowers@2", "split": "validation"}]}
    )

    dataset: Text | None = Field(None, description="Default: the version that the run trained on.")
    split: Split | None = Field(None, description="Default: test, or without one validation.")
    device: Literal["auto", "gpu", "cpu"] | None = Field(None, description="Default: the run's.")


class Evaluation(Inference):
    dataset: str
    split: Split
    example_count: int
    warnings: list[str] = Field(description="Why the scores may not compare with the run's own.")
    metrics: dict[str, Number] = Field(description="As `val/*`, less that prefix, once it is done.")


class ScoredExample(Reply):
    index: int = Field(description="In the data set, as /datasets/{name}/examples numbers it.")
    source: str
    label: str
    prediction: str
    probability: Number = Field(description="Of the predicted class.")
    loss: Number

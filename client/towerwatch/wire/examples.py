"""What a run made of each example, epoch by epoch."""

from typing import Any, Generic, Literal

from pydantic import ConfigDict, Field

from towerwatch.wire.base import Item, Number, Page, Reply
from towerwatch.wire.evaluations import ScoredExample

RecordedSplit = Literal["train", "validation"]

MOST_CLASSES_IN_A_HISTORY = 100
MOST_EPOCHS_IN_A_TREND = 60
MOST_TRENDS = 256

_INDEX = "In the data set, as /datasets/{name}/examples numbers it."
_MARGIN = "The label's log-probability, less the highest of the other classes'."
_MEAN_MARGIN = "Over the epochs up to this one. Far below zero, the label is probably wrong."
_FIGURES: dict[str, Any] = {
    "prediction": "tulips",
    "probability": 0.93,
    "loss": 3.1,
    "margin": -3.03,
    "mean_margin": -2.4,
}
_PICTURE: dict[str, Any] = {"index": 17, "source": "roses/0042.jpg", "label": "roses"}


class RecordedExample(ScoredExample):
    model_config = ConfigDict(json_schema_extra={"examples": [_PICTURE | _FIGURES | {"epoch": 9}]})

    margin: Number = Field(description=_MARGIN)
    mean_margin: Number = Field(description=_MEAN_MARGIN)
    epoch: int = Field(description="The list's; by suspicion, the last that met the example.")


class TrainingCase(Reply):
    """The figures are of the crop that the epoch trained on."""

    index: int = Field(description=_INDEX)
    source: str
    loss: Number
    dice: Number


class EpochPage(Page[Item], Generic[Item]):
    """Its cursor stays with this epoch, however many follow."""

    split: RecordedSplit
    epoch: int
    step: int
    total: int = Field(description="The examples that match, on all pages.")


class ExampleEpoch(Reply):
    epoch: int
    step: int
    prediction: str
    probability: Number = Field(description="Of the predicted class.")
    loss: Number
    margin: Number = Field(description=_MARGIN)
    mean_margin: Number = Field(description=_MEAN_MARGIN)
    probabilities: list[Number] | None = Field(
        description="Of the history's `classes`. Null past `watch.probabilities_mib`."
    )


class ExampleHistory(Reply):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    **_PICTURE,
                    "split": "train",
                    "classes": ["daisies", "roses", "tulips"],
                    "epochs": [
                        {"epoch": 9, "step": 414, **_FIGURES, "probabilities": [0.025, 0.045, 0.93]}
                    ],
                }
            ]
        }
    )

    index: int = Field(description=_INDEX)
    source: str
    split: RecordedSplit
    label: str
    classes: list[str] = Field(
        description=f"Those that have probabilities: all, or of more than "
        f"{MOST_CLASSES_IN_A_HISTORY} the label and those that were ever likeliest."
    )
    epochs: list[ExampleEpoch] = Field(description="Those that met the example.")


class LossTrend(Reply):
    index: int = Field(description=_INDEX)
    source: str
    split: RecordedSplit
    label: str
    epochs: list[int] = Field(
        description=f"Those that met the example, out of at most {MOST_EPOCHS_IN_A_TREND} that "
        "are spread evenly from the first to the latest."
    )
    losses: list[Number]


class LossTrends(Reply):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"items": [{**_PICTURE, "split": "train", "epochs": [1, 2], "losses": [1.2, 3.1]}]}
            ]
        }
    )

    items: list[LossTrend] = Field(description="In the order asked for.")


class CaseEpoch(Reply):
    epoch: int
    step: int
    loss: Number
    dice: Number
    class_dice: dict[str, Number | None] | None = Field(description="Null in training.")
    region_dice: dict[str, Number | None] | None = Field(description="Null in training.")


class CaseHistory(Reply):
    index: int = Field(description=_INDEX)
    source: str
    split: RecordedSplit
    epochs: list[CaseEpoch] = Field(description="Those that met the case.")


class ClassLosses(Reply):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "split": "validation",
                    "classes": ["roses", "tulips"],
                    "epochs": [1, 2, 3],
                    "steps": [46, 92, 138],
                    "losses": [[0.9, 0.6, 0.5], [0.7, 0.4, 0.2]],
                }
            ]
        }
    )

    split: RecordedSplit
    classes: list[str]
    epochs: list[int]
    steps: list[int]
    losses: list[list[Number | None]] = Field(
        description="A row for each class: its examples' mean in each epoch, or null for none."
    )

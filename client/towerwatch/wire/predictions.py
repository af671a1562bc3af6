"""Predictions: what a model makes of uploaded files."""

from pydantic import ConfigDict, Field

from towerwatch.wire.base import Number, Reply, Text
from towerwatch.wire.inferences import Inference, NewInference
from towerwatch.wire.volumes import Structure


class NewPrediction(NewInference):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"upload": "6f1c2f0e8d3b4a5c9e7f1a2b3c4d5e6f", "top": 3}]}
    )

    upload: Text = Field(
        description="The id of an uploaded picture, NIfTI file, zip, tar or TFRecords."
    )
    top: int = Field(
        5, ge=1, le=1_000_000, description="How many classes a classifier gives, at most."
    )
    embedding: bool = Field(False, description="Also give each picture's feature vector.")


class Prediction(Inference):
    filename: str
    top: int = Field(description="A segmenter gives every class.")
    embedding: bool
    item_count: int = Field(description="So far. An item never changes once it is there.")
    error_count: int = Field(description="How many of the items have an `error`.")


class ClassProbability(Reply):
    label: str
    probability: Number


class PredictionItem(Reply):
    index: int = Field(description="From 0, in the archive's order.")
    source: str = Field(description="The file's name.")
    error: str | None = Field(None, description="Why it has no result.")
    warnings: list[str] = Field(default_factory=list, description="Why to doubt its result.")
    prediction: str | None = Field(None, description="The likeliest class.")
    probability: Number | None = Field(None, description="Of that class.")
    top: list[ClassProbability] = Field(default_factory=list, description="Likeliest first.")
    embedding: list[Number] | None = Field(None, description="Of the plain central view.")
    shape: list[int] | None = Field(None, description="A volume's: of its file, and of its mask.")
    structures: list[Structure] = Field(
        default_factory=list, description="A volume's: each class but the background."
    )

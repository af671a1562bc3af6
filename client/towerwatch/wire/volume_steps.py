"""The steps from a scan to a segmenter's input, and from its output to a mask, as its card has."""

from typing import Annotated, Literal

from pydantic import Field

from towerwatch.wire.base import Reply
from towerwatch.wire.volumes import Modality, Triple


class Step(Reply):
    """A program reads `op` and the fields beside it."""

    meaning: str = Field(description="The same step for a person.")


class Load(Step):
    op: Literal["load"] = "load"
    source_channels: list[str] = Field(description="What a 4D file holds, in its order.")


class Reorient(Step):
    op: Literal["reorient"] = "reorient"
    axes: Literal["RAS", "stored"] = Field("RAS", description="`stored`: as in the first file.")


class Normalize(Step):
    op: Literal["normalize"] = "normalize"
    modalities: list[Modality]


class Resample(Step):
    op: Literal["resample"] = "resample"
    spacing: Triple
    source_spacing: Triple | None = Field(None, description="If set, it replaces the file's own.")


class RestoreSpacing(Step):
    op: Literal["restore_spacing"] = "restore_spacing"


class Decide(Step):
    op: Literal["decide"] = "decide"
    threshold: float | None = Field(
        description="Null if the output's first channel is the background. Otherwise it has none, "
        "and a voxel is background unless its highest channel is above this."
    )


class RestoreOrientation(Step):
    op: Literal["restore_orientation"] = "restore_orientation"


class Windows(Reply):
    """How a whole volume is run through the model."""

    smallest: list[int]
    largest: list[int]
    multiple: int
    overlap: float
    sigma: float = Field(description="Of a window's Gaussian weights, as a share of its side.")
    meaning: str


VolumePreprocessing = Annotated[Load | Reorient | Normalize | Resample, Field(discriminator="op")]
VolumePostprocessing = Annotated[
    RestoreSpacing | Decide | RestoreOrientation, Field(discriminator="op")
]

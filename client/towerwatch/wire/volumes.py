"""What is particular to data sets of volumes, and to the masks that are predicted for them."""

from typing import Annotated, Literal

from pydantic import Field

from towerwatch.wire.base import Reply

Normalization = Literal["zscore", "nonzero", "ct", "none"]
Triple = Annotated[list[float], Field(min_length=3, max_length=3)]

MOST_CLASSES = 256
"""With the background. A class's number fits a byte."""
LONGEST_STRUCTURE_NAME = 200
"""Of a class or a region, so that `val/dice/NAME` is still a series' name."""


class Modality(Reply):
    """One channel of the volumes, and how each volume's values in it are scaled."""

    name: str
    normalization: Normalization
    window: list[float] | None = Field(None, description="`ct`: the values that become -1 and 1.")
    source_channel: int | None = Field(
        None,
        description="Its place in a 4D file, or its `_0000` number, if the import chose among "
        "the files' channels or reordered them.",
    )


class VolumeFacts(Reply):
    """Axes are x, y and z, running to the patient's right, front and top. Class 0 is background."""

    modalities: list[Modality] = Field(description="In channel order.")
    source_channels: list[str] = Field(
        default_factory=list,
        description="What the 4D or `_0000` files held, in their order. Empty if each file was "
        "named for its modality.",
    )
    unread_modalities: list[str] = Field(
        default_factory=list, description="The names of the cases' other files."
    )
    has_geometry: bool = Field(
        True,
        description="False for TFRecords. A file's axes then count as x, y and z in the order that "
        "it stores them, and its voxels as 1 mm.",
    )
    spacing: Triple = Field(description="In mm. Every case is resampled to it.")
    label_values: list[list[int]] = Field(
        description="For each class, its values in the files. A predicted mask has the first."
    )
    voxel_counts: list[int] = Field(description="For each class, in the training split as stored.")
    regions: dict[str, list[str]] = Field(
        default_factory=dict, description="Unions of classes that the files name."
    )


class Rectangle(Reply):
    """In mm, in the plane of an axial slice."""

    center: Triple = Field(description="In the scan's world coordinates.")
    width: float = Field(description="The longer side.")
    height: float
    angle: float = Field(
        description="Of the longer side, in degrees from the slice's axis that runs to the right "
        "towards the one that runs to the front. From 0 to below 180."
    )


class AxialSection(Reply):
    """A structure's largest axial section."""

    axis: int = Field(description="Which axis of the source's array the slice is taken across.")
    slice: int = Field(description="Its index on that axis.")
    area_mm2: float
    rectangle: Rectangle = Field(description="The least in area that holds all of its voxels.")


class Structure(Reply):
    name: str
    value: int = Field(description="In the mask's file.")
    voxels: int
    volume_ml: float
    section: AxialSection | None = Field(description="Null if it has no voxel.")

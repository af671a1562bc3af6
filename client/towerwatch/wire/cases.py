"""What a segmenter made of each case, and the slices that show it."""

from typing import Literal

from pydantic import ConfigDict, Field

from towerwatch.wire.base import Number, Reply

Plane = Literal["sagittal", "coronal", "axial"]
PLANES: tuple[Plane, ...] = ("sagittal", "coronal", "axial")
"""Across x, y and z."""
Layer = Literal["image", "truth", "prediction", "errors"]


class ScoredCase(Reply):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "index": 17,
                    "source": "hippocampus_042",
                    "loss": 0.14,
                    "dice": 0.86,
                    "micro_dice": 0.87,
                    "accuracy": 0.991,
                    "class_dice": {"anterior": 0.88, "posterior": 0.84},
                    "region_dice": {"whole": 0.9},
                    "shape": [35, 51, 35],
                    "worst_slices": {"sagittal": 14, "coronal": 22, "axial": 12},
                }
            ]
        }
    )

    index: int = Field(description="In the data set, as /datasets/{name}/examples numbers it.")
    source: str
    loss: Number
    dice: Number = Field(description="The mean of `class_dice`.")
    micro_dice: Number
    accuracy: Number = Field(description="The share of voxels that are right.")
    class_dice: dict[str, Number | None] = Field(
        description="For each class but the background. Null if neither mask has it."
    )
    region_dice: dict[str, Number | None]
    shape: list[int] = Field(description="How many sagittal, coronal and axial slices it has.")
    worst_slices: dict[Plane, int] = Field(
        description="The position with most wrong voxels, or else with most foreground."
    )


class Palette(Reply):
    """The colours in slices of masks, as `#rrggbb`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "classes": ["#000000", "#56b4e9", "#e69f00"],
                    "missed": "#ffffff",
                    "extra": "#ff2d6f",
                    "confused": "#785ef0",
                }
            ]
        }
    )

    classes: list[str] = Field(description="By class number. The first is drawn transparent.")
    missed: str = Field(description="In `errors`: a structure taken for background.")
    extra: str = Field(description="In `errors`: background taken for a structure.")
    confused: str = Field(description="In `errors`: one structure taken for another.")

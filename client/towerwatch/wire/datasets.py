"""Uploads, data sets and their examples."""

import re
from collections import Counter
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from towerwatch.wire.base import Name, Reply, Request, Text
from towerwatch.wire.volumes import Normalization, VolumeFacts

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
DatasetState = Literal["importing", "ready", "failed"]
DatasetKind = Literal["images", "volumes"]
Layout = Literal["folders", "manifest", "records", "decathlon", "cases"]

DEFAULT_MAX_SIDE = 512
OPTIONS_OF_KIND: dict[DatasetKind, tuple[str, ...]] = {
    "images": ("max_side", "manifest", "path_column", "label_column"),
    "volumes": (
        *("mask", "label_map", "shape", "modalities"),
        *("normalization", "ct_window", "spacing"),
    ),
}
_KIND_OF_LAYOUT: dict[Layout | None, DatasetKind] = {
    "folders": "images",
    "manifest": "images",
    "decathlon": "volumes",
    "cases": "volumes",
}
_LAYOUT_OF_OPTION: dict[str, Layout] = {
    "manifest": "manifest",
    "path_column": "manifest",
    "label_column": "manifest",
    "mask": "cases",
    "classes": "records",
    "shape": "records",
}


def _addressable(name: str) -> str:
    if "@" in name or "/" in name or name in (".", "..") or name != name.strip():
        raise ValueError(
            "a data set's name goes into addresses and NAME@VERSION, so it cannot contain "
            "'@' or '/', be '.' or '..', or start or end with a space"
        )
    return name


def _downward(path: str) -> str:
    if ".." in path.split("/"):
        raise ValueError("a path cannot contain '..', since it must stay in a worker's data root")
    return path


def _distinct(names: list[str]) -> list[str]:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"each needs a name of its own, and {repeated[0]!r} is repeated")
    return names


def _grouping(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"it is no regular expression: {error}") from None
    if not groups:
        raise ValueError(r"it needs a group in parentheses that names the subject: (\d+)_")
    return pattern


def _ascending(window: list[float]) -> list[float]:
    if window[0] >= window[1]:
        raise ValueError("give the lowest value first, and then a higher one")
    return window


_Names = Annotated[list[Name], Field(min_length=1), AfterValidator(_distinct)]
_MaskValue = Annotated[int, Field(gt=-(2**24), lt=2**24)]
_Sides = Annotated[list[Annotated[int, Field(ge=1)]], Field(min_length=3, max_length=4)]
_Millimetres = Annotated[float, Field(ge=1e-6, le=1e6)]
_Intensity = Annotated[float, Field(ge=-1e30, le=1e30)]
_Window = Annotated[list[_Intensity], Field(min_length=2, max_length=2), AfterValidator(_ascending)]


class UploadRoom(Reply):
    size: int = Field(description="The most bytes that an upload may have now.")
    reason: str = Field(description="Why no more, for a person to read.")


class Upload(Reply):
    id: str
    filename: str
    size: int
    sha256: str
    expires_at: datetime


class ImportOptions(Request):
    validation_fraction: float = Field(
        0.2,
        gt=0,
        lt=1,
        description="The share held out when the files have no validation folder.",
    )
    group_pattern: Annotated[Name, AfterValidator(_grouping)] | None = Field(
        None,
        description="A regular expression for the name or path of a case or picture. Its first "
        "group names the subject, whose examples stay in one split.",
        examples=[r"^(p\d+)_"],
    )
    group_size: int | None = Field(
        None,
        ge=1,
        description="The pattern's group is a number, and each run of this many, from 1, is one "
        "subject.",
    )
    max_side: int | None = Field(
        None,
        ge=8,
        le=16384,
        description=f"Larger pictures are shrunk to this many pixels a side. {DEFAULT_MAX_SIDE} "
        "if it is not given.",
    )
    layout: Layout | None = Field(
        None, description="Where the labels are, if the files can be read in several ways."
    )
    manifest: Name | None = Field(None, description="The table that is the manifest.")
    path_column: Name | None = Field(None, description="A heading, or a number from 1.")
    label_column: Name | None = Field(None, description="A heading, or a number from 1.")
    classes: _Names | None = Field(
        None,
        description="The names of TFRecords' labels or of masks' values, in numerical order.",
        examples=[["cat", "dog"]],
    )
    mask: Name | None = Field(
        None,
        description="The name of the mask's file in each case's folder, or the end of it.",
        examples=["seg"],
    )
    label_map: Annotated[dict[_MaskValue, _MaskValue], Field(min_length=1)] | None = Field(
        None,
        description="From a value in the masks to a new one. 0 is background.",
        examples=[{"4": 3, "5": 0}],
    )
    shape: _Sides | None = Field(
        None,
        description="Of the volumes in TFRecords: three sides, and perhaps the channels.",
        examples=[[160, 192, 128]],
    )
    modalities: _Names | None = Field(
        None,
        description="Chooses and orders the volumes' modalities, or names all channels.",
        examples=[["flair", "t1ce"]],
    )
    normalization: Normalization | Annotated[list[Normalization], Field(min_length=1)] | None = (
        Field(None, description="One for all modalities, or one for each. By default, chosen.")
    )
    ct_window: _Window | None = Field(
        None,
        description="The values that `ct` turns into -1 and 1. By default, measured.",
        examples=[[-200, 300]],
    )
    spacing: Annotated[list[_Millimetres], Field(min_length=3, max_length=3)] | None = Field(
        None,
        description="In mm along x, y and z. By default, the training cases' median.",
        examples=[[1, 1, 2.5]],
    )

    @property
    def chosen_layout(self) -> Layout | None:
        """An option that only one layout has chooses that layout."""
        return next(iter(self._choices()), None)

    @property
    def chosen_by(self) -> str | None:
        """The option behind `chosen_layout`, in words."""
        return next(iter(self._choices().values()), None)

    @property
    def kind_of_layout(self) -> DatasetKind | None:
        return _KIND_OF_LAYOUT.get(self.layout)

    def given_for(self, kind: DatasetKind) -> list[str]:
        """The options that are set and that only this kind of data has."""
        given = [option for option in OPTIONS_OF_KIND[kind] if getattr(self, option) is not None]
        return given + [f"layout {self.layout!r}"] * (self.kind_of_layout == kind)

    def _choices(self) -> dict[Layout, str]:
        choices = {self.layout: f"layout {self.layout!r}"} if self.layout else {}
        for option, layout in _LAYOUT_OF_OPTION.items():
            names_structures = option == "classes" and self.given_for("volumes")
            if getattr(self, option) is not None and not names_structures:
                choices.setdefault(layout, f"{option}, which is for layout {layout!r}")
        return choices

    @model_validator(mode="after")
    def _agreeing(self) -> Self:
        if (images := self.given_for("images")) and (volumes := self.given_for("volumes")):
            raise ValueError(
                f"{images[0]}, which is for pictures, cannot go with {volumes[0]}, which is for "
                "volumes"
            )
        if len(choices := self._choices()) > 1:
            raise ValueError(", cannot go with ".join(choices.values()))
        if self.group_size is not None and self.group_pattern is None:
            raise ValueError(r"group_size needs a group_pattern that finds the number: _(\d+)")
        return self


class NewDataset(ImportOptions):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"name": "flowers", "upload": "6f1c2f0e8d3b4a5c9e7f1a2b3c4d5e6f"}]
        }
    )

    name: Annotated[Name, AfterValidator(_addressable)]
    upload: Text | None = Field(
        None, description="The id of an uploaded zip, tar or file of TFRecords."
    )
    path: (
        Annotated[Text, Field(min_length=1, max_length=4096), AfterValidator(_downward)] | None
    ) = Field(
        None,
        description="Instead of an upload: a folder, an archive, a manifest or TFRecords under a "
        "worker's `--data-root`. Absolute, or relative to the root.",
    )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.upload is None) == (self.path is None):
            raise ValueError("give either upload, an upload's id, or path, a path on a worker")
        return self


class DatasetFacts(Reply):
    """What an import found. A run's defaults are chosen from these."""

    kind: DatasetKind = "images"
    layout: Layout = "folders"
    classes: list[str]
    splits: dict[Split, int]
    class_counts: dict[Split, list[int]] = Field(
        description="How many examples have each class, in class order."
    )
    fingerprint: str = Field(description="Equal for equal examples, labels and splits.")
    median_size: list[int] = Field(description="As stored: height and width, or x, y and z.")
    channels: int = Field(description="1 if every picture is grey, else 3; or the modalities.")
    max_side: int | None = Field(None, description="Of pictures.")
    volumes: VolumeFacts | None = None


class Imbalance(Reply):
    """Among the classes that have training examples."""

    ratio: float = Field(description="Training examples of the largest class over the smallest's.")
    largest: str
    smallest: str


class Dataset(Reply):
    """One version of a data set. What the import finds is empty until it is `ready`."""

    name: str
    version: int
    state: DatasetState
    progress: float = Field(description="From 0 to 1.")
    kind: DatasetKind | None = None
    layout: Layout | None = Field(None, description="Where the labels were found.")
    classes: list[str] = Field(default_factory=list)
    splits: dict[Split, int] = Field(default_factory=dict)
    class_counts: dict[Split, list[int]] = Field(default_factory=dict)
    imbalance: Imbalance | None = None
    fingerprint: str | None = None
    median_size: list[int] | None = None
    channels: int | None = None
    max_side: int | None = None
    volumes: VolumeFacts | None = None
    size_bytes: int
    problem_count: int
    error: str | None
    waiting_for: str | None = Field(description="Why the import has not started.")
    created_at: datetime


class DatasetProblem(Reply):
    file: str
    kind: str
    message: str


class Example(Reply):
    index: int
    source: str
    split: Split
    label: str | None = Field(description="Null for a volume.")

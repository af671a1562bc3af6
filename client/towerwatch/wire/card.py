"""card.json: all that someone without Towerwatch needs to feed a model and read its output."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from towerwatch.spec.parts import Tta
from towerwatch.wire.base import Number, Reply
from towerwatch.wire.volume_steps import VolumePostprocessing, VolumePreprocessing, Windows


class Operation(Reply):
    """One step of preprocessing. A program reads `op` and the fields beside it."""

    pillow: str = Field(description="The same step for a person, as Pillow calls on `picture`.")


class Upright(Operation):
    op: Literal["exif_transpose"] = "exif_transpose"


class KeepHighBits(Operation):
    op: Literal["keep_high_bits"] = "keep_high_bits"


class FlattenAlpha(Operation):
    op: Literal["flatten_alpha"] = "flatten_alpha"
    background: str


class Convert(Operation):
    op: Literal["convert"] = "convert"
    mode: Literal["L", "RGB"]


class Shrink(Operation):
    op: Literal["shrink"] = "shrink"
    max_side: int
    resample: Literal["bicubic"] = "bicubic"


class CenterCrop(Operation):
    op: Literal["center_crop"] = "center_crop"
    share: float = Field(description="Of each side. The margin at each edge is rounded down.")


class Resize(Operation):
    op: Literal["resize"] = "resize"
    height: int
    width: int
    resample: Literal["bilinear"] = "bilinear"


Preprocessing = Annotated[
    Upright | KeepHighBits | FlattenAlpha | Convert | Shrink | CenterCrop | Resize,
    Field(discriminator="op"),
]


class Tensor(Reply):
    shape: list[int | None] = Field(description="Null stands for any length.")
    axes: list[str]
    dtype: Literal["float32"] = "float32"
    range: list[float] | None = Field(description="The least and the greatest value, if any.")
    meaning: str


class Origin(Reply):
    run: str = Field(description="The id of the run that wrote the model.")
    name: str
    step: int
    epoch: int
    dataset: str
    fingerprint: str
    model: dict[str, JsonValue] = Field(description="The spec's section, to fine-tune it with.")
    versions: dict[str, str] = Field(description="Of the libraries that made the model.")


class BaseCard(Reply):
    format: Literal["towerwatch-card/1"] = "towerwatch-card/1"
    classes: list[str]
    input: Tensor
    output: Tensor
    metrics: dict[str, Number]
    origin: Origin


class ClassifierCard(BaseCard):
    task: Literal["classification"]
    preprocessing: list[Preprocessing] = Field(
        description="Applied in order to the first frame of `PIL.Image.open(file)`."
    )
    tta: Tta = Field(
        description="The views behind `metrics`, whose log-probabilities are averaged. `flips` "
        "adds the mirror image. `ten_crop` also moves `center_crop` to each corner."
    )
    embedding_layer: str | None = Field(description="The layer whose output suits retrieval.")


class SegmenterCard(BaseCard):
    task: Literal["segmentation"]
    label_values: list[int] = Field(description="What a mask's file holds for each class.")
    modalities: list[str] = Field(description="The input's channels.")
    preprocessing: list[VolumePreprocessing] = Field(description="Applied in order to each.")
    windows: Windows
    tta: Tta = Field(
        description="The views behind `metrics`. With `flips`, a window's probabilities are the "
        "mean over its 8 mirror images."
    )
    postprocessing: list[VolumePostprocessing] = Field(
        description="Applied in order to the whole volume's probabilities."
    )


Card = Annotated[ClassifierCard | SegmenterCard, Field(discriminator="task")]

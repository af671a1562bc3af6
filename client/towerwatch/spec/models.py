"""The `model` section: one class for each model, as written and with its defaults filled in."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from towerwatch.spec.values import NOT_A_FLAG, Fraction, NonNegative, Positive, Section, Whole
from towerwatch.spec.volume_models import Fcn3d, ResolvedVaeUnet3d, VaeUnet3d
from towerwatch.wire.base import Name

RESNET_V2_BLOCKS = {50: [3, 4, 6, 3], 101: [3, 4, 23, 3], 152: [3, 8, 36, 3], 200: [3, 24, 36, 3]}

Application = Literal[
    "DenseNet121",
    "DenseNet169",
    "DenseNet201",
    "EfficientNetB0",
    "EfficientNetB1",
    "EfficientNetB2",
    "EfficientNetB3",
    "EfficientNetB4",
    "EfficientNetB5",
    "EfficientNetB6",
    "EfficientNetB7",
    "EfficientNetV2B0",
    "EfficientNetV2B1",
    "EfficientNetV2B2",
    "EfficientNetV2B3",
    "EfficientNetV2S",
    "EfficientNetV2M",
    "EfficientNetV2L",
    "InceptionV3",
    "MobileNet",
    "MobileNetV2",
    "MobileNetV3Large",
    "MobileNetV3Small",
    "ResNet50",
    "ResNet101",
    "ResNet152",
    "ResNet50V2",
    "ResNet101V2",
    "ResNet152V2",
    "VGG16",
    "VGG19",
    "Xception",
]

_Pooling = Literal["flatten", "average"]
_Stem = Literal["7x7", "3x3"]
_Blocks = Annotated[
    list[Annotated[int, Field(ge=1, le=64), NOT_A_FLAG]], Field(min_length=1, max_length=6)
]
_Dropout = Annotated[Fraction, Field(description="The share of features dropped before the head.")]
_NormMomentum = Annotated[Fraction, Field(description="Of batch norm's moving statistics.")]


class Convnet(Section):
    """A small convolutional network for pictures."""

    name: Literal["convnet"] = "convnet"
    width: Whole = Field(
        32, ge=1, le=512, description="Filters in the first stage. They double, up to 8 times this."
    )
    stages: Annotated[int, Field(ge=1, le=8), NOT_A_FLAG] | None = Field(
        None, description="Each halves the picture. Default: down to 4 pixels, and at most 5."
    )
    pooling: _Pooling | None = Field(
        None,
        description="How the head reads the last stage. "
        "Default: `flatten` if both sides are under 48.",
    )
    dropout: _Dropout = 0.2


class ResnetV2(Section):
    """Pre-activation bottleneck units, as in TF-Slim."""

    name: Literal["resnet_v2"]
    depth: Literal[50, 101, 152, 200] | None = Field(None, description="Layers. Default: 50.")
    blocks: _Blocks | None = Field(None, description="Units in each stage, in place of `depth`.")
    width: Whole = Field(64, ge=1, le=512, description="Filters in the stem and the first stage.")
    stem: _Stem | None = Field(
        None, description="`7x7` quarters each side. Default: `3x3` if both are under 96."
    )
    se_ratio: Whole = Field(
        0, ge=0, le=2048, description="Squeeze-and-excitation's reduction. 0 is off."
    )
    norm_momentum: _NormMomentum = 0.9
    head: Literal["linear", "cosine"] = Field(
        "linear", description="`cosine` compares directions, and learns their scale."
    )
    dropout: _Dropout = 0.2
    head_norm_momentum: Fraction | None = Field(
        None, description="For the cosine head. Default: `norm_momentum`."
    )
    initial_scale: Positive | None = Field(
        None, description="Of the cosine head's logits. Default: 10."
    )
    scale_penalty: NonNegative | None = Field(
        None, description="The cosine head's: times rho squared. Default: 0."
    )

    @model_validator(mode="after")
    def _fields_apply(self) -> Self:
        if self.depth is not None and self.blocks is not None:
            raise ValueError("give `depth` or `blocks`, not both")
        for field in COSINE_FIELDS:
            if self.head != "cosine" and getattr(self, field) is not None:
                raise ValueError(f"`{field}` needs `head: cosine`")
        return self

    @property
    def units(self) -> list[int]:
        """How many there are in each stage."""
        return self.blocks or RESNET_V2_BLOCKS[self.depth or 50]


COSINE_FIELDS = ("head_norm_momentum", "initial_scale", "scale_penalty")


class Resnet(Section):
    """The first ResNet, as timm and torchvision lay it out."""

    name: Literal["resnet"]
    depth: Literal[18, 34, 50, 101, 152] = Field(18, description="Layers.")
    norm_momentum: _NormMomentum = 0.9
    dropout: _Dropout = 0.0


class KerasApplication(Section):
    """One of Keras's own architectures, under a new head."""

    name: Literal["keras_application"]
    application: Application = Field(description="A model of `keras.applications`.")
    norm_momentum: _NormMomentum = 0.9
    dropout: _Dropout = 0.2


class Plugin(Section):
    """A model of your own, made by a function with `towerwatch.register_model`."""

    name: Literal["plugin"]
    plugin: Name = Field(description="A model that a worker has registered.")
    options: dict[Name, JsonValue] = Field(
        default_factory=dict, description="Passed to its function as keyword arguments."
    )


class ResolvedConvnet(Convnet):
    stages: Whole
    pooling: _Pooling


class ResolvedResnetV2(ResnetV2):
    stem: _Stem


def _named(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("expected a section, such as {name: resnet} or {name: fcn3d}")
    if not isinstance(value, dict) or "name" in value:
        return value
    if value.keys() & (VaeUnet3d.model_fields.keys() - ResnetV2.model_fields.keys()):
        return {"name": "vae_unet3d", **value}
    for field in (field for field in value if field not in Convnet.model_fields):
        models = (ResnetV2, Resnet, KerasApplication, Fcn3d, VaeUnet3d, Plugin)
        users = (model.model_fields["name"] for model in models if field in model.model_fields)
        if names := " or ".join(get_args(name.annotation)[0] for name in users):
            raise ValueError(f"`{field}` belongs to {names}, so give that as the `name`")
    return {"name": "convnet", **value}


Model = Annotated[
    Convnet | ResnetV2 | Resnet | KerasApplication | Fcn3d | VaeUnet3d | Plugin,
    Field(discriminator="name"),
    BeforeValidator(_named),
]
ResolvedModel = Annotated[
    ResolvedConvnet
    | ResolvedResnetV2
    | Resnet
    | KerasApplication
    | Fcn3d
    | ResolvedVaeUnet3d
    | Plugin,
    Field(discriminator="name"),
]

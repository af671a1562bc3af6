"""The sections of a run spec, the model aside. None means "choose for me", and `resolve` does."""

import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from towerwatch.spec.augmentation import Augment
from towerwatch.spec.scopes import Scope, Scopes
from towerwatch.spec.values import (
    NOT_A_FLAG,
    Count,
    CountOrZero,
    Fraction,
    NonNegative,
    Positive,
    Probability,
    Section,
    Share,
    Size,
    Variant,
    Whole,
)
from towerwatch.wire.base import Name, Text
from towerwatch.wire.volumes import LONGEST_STRUCTURE_NAME, MOST_CLASSES

Tta = Literal["none", "flips", "ten_crop"]
"""Test-time augmentation: the views of an example whose results are averaged."""
LossName = Literal["cross_entropy", "focal", "dice", "dice_vae"]
Metric = Literal[
    "val/loss", "val/accuracy", "val/top5_accuracy", "val/macro_dice", "val/micro_dice"
]

VIEWS: dict[Tta, int] = {"none": 1, "flips": 2, "ten_crop": 10}
"""Of a picture."""
TEN_CROP_SHARE = 0.875
"""Of each side, for a ten-crop of a run that validates on whole pictures."""

HUB_MODEL = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)

_OpenFraction = Annotated[float, Field(gt=0, lt=1), NOT_A_FLAG]
_RegionName = Annotated[Name, Field(max_length=LONGEST_STRUCTURE_NAME)]
_Members = Annotated[list[Name | Whole], Field(min_length=1, max_length=MOST_CLASSES)]


class Input(Section):
    """What the model is fed."""

    size: Size | None = Field(
        None,
        description="Height and width, a crop's x, y and z, or one for all. "
        "Default: by the model and the median example.",
    )
    channels: Count | None = Field(
        None,
        description="1 for grey or 3 for RGB. Volumes keep all their modalities. "
        "Default: the data set's; 3 for `resnet` and `keras_application`.",
    )
    augment: Augment = Field(
        "none", description="A policy, or a list of changes such as `flip_left_right, shift`."
    )
    foreground_share: Probability | None = Field(
        None,
        description="Volumes: the share of crops that are centered on a structure. Default: 1/3.",
    )


class Loss(Variant):
    """What training makes smaller."""

    users: ClassVar[Mapping[str, tuple[str, ...]]] = {
        **dict.fromkeys(("gamma", "alpha", "normalize", "prior"), ("focal",)),
        **dict.fromkeys(("reconstruction_weight", "kl_weight"), ("dice_vae",)),
    }

    name: LossName | None = Field(
        None, description="Default: `cross_entropy`; `dice_vae` for `vae_unet3d`."
    )
    label_smoothing: Fraction = Field(
        0.0, description="This share of each target is spread over all classes."
    )
    class_weights: Literal["balanced"] | list[NonNegative] | dict[Text, NonNegative] | None = Field(
        None,
        description="In the data set's class order, or by name, with 1 for the rest. "
        "`balanced` gives every class the same total.",
    )
    gamma: Annotated[float, Field(ge=0, le=100), NOT_A_FLAG] | None = Field(
        None, description="How strongly easy examples are ignored. Default: 2."
    )
    alpha: _OpenFraction | None = Field(
        None, description="The weight of the true class's term. Default: 0.75."
    )
    normalize: bool | None = Field(
        None, description="Divide the gradient by the focal weights. Default: true."
    )
    prior: _OpenFraction | None = Field(
        None,
        description="Each class's first probability. "
        "Default: 0.01; off for the cosine head, `fcn3d` and plug-ins.",
    )
    reconstruction_weight: NonNegative | None = Field(
        None, description="Of the reconstruction's mean squared error. Default: 0.1."
    )
    kl_weight: NonNegative | None = Field(
        None, description="Of the latent code's divergence. Default: 0.1."
    )


class Optimizer(Variant):
    """How gradients become updates."""

    users: ClassVar[Mapping[str, tuple[str, ...]]] = {"nesterov": ("sgd",)}

    name: Literal["adam", "adamw", "sgd", "rmsprop"] = Field(
        "adam", description="One of Keras's update rules."
    )
    learning_rate: Positive | None = Field(
        None,
        description="The schedule's base rate. "
        "Default: 0.002; 0.05 for sgd, 0.001 for rmsprop. "
        "With `init`, a tenth of that, or 5 times for a head alone.",
    )
    momentum: Fraction | None = Field(
        None,
        description="For adam and adamw, the decay of the first moment. "
        "Default: 0.9; 0 for rmsprop.",
    )
    nesterov: bool | None = Field(None, description="Nesterov's form of momentum. Default: false.")
    weight_decay: NonNegative = Field(
        0.0, description="Adds this times each kernel to its gradient; adamw decouples it."
    )
    no_decay_scopes: Scopes | None = Field(
        None,
        description="Kernels that do not decay. "
        "Default: squeeze-and-excitation and the cosine head.",
    )
    clip_norm: Positive | None = Field(
        None, description="Caps the norm of the whole gradient, summed over towers."
    )
    accumulate_steps: Whole = Field(1, ge=1, le=4096, description="Batches in one update.")
    last_layer_multiplier: Positive | None = Field(
        None,
        description="The last layers learn this many times as fast. "
        "Default: 1; 10 when `init` lowers the rate.",
    )
    last_layer_scopes: Scopes = Field(
        ["head"], min_length=1, description="Which layers are the last."
    )

    @model_validator(mode="after")
    def _nesterov_has_momentum(self) -> Self:
        if self.nesterov and self.momentum == 0:
            raise ValueError("`nesterov` needs a `momentum` above 0")
        return self


class Schedule(Variant):
    """How the learning rate changes."""

    users: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "power": ("poly", "inverse"),
        "total_steps": ("poly", "cosine"),
        "factor": ("step",),
        "every_steps": ("step",),
        "boundaries": ("step",),
        "gamma": ("inverse",),
    }

    name: Literal["constant", "step", "poly", "cosine", "inverse"] = Field(
        "cosine", description="The shape of the rate's fall."
    )
    per: Literal["step", "epoch"] = Field("step", description="How often the rate is set.")
    total_steps: Count | None = Field(
        None, description="Where the rate reaches 0. Default: the run's length."
    )
    power: Positive | None = Field(
        None, description="The exponent of the fall. Default: 0.9; 0.75 for inverse."
    )
    factor: Share | None = Field(
        None, description="What each drop multiplies the rate by. Default: 0.1."
    )
    every_steps: Count | None = Field(
        None, description="The steps between drops. Default: a third of the run."
    )
    boundaries: Annotated[list[Count], Field(min_length=1, max_length=1000)] | None = Field(
        None, description="Drop after these steps, in place of `every_steps`."
    )
    gamma: Positive | None = Field(
        None, description="The rate is over (1 + gamma * step) ^ power. Default: 0.0001."
    )
    slow_start_steps: CountOrZero = Field(
        0,
        description="The first steps, which run at a constant rate. "
        "They do not shift the schedule.",
    )
    slow_start_learning_rate: Positive | None = Field(
        None, description="The rate of those steps. Default: a tenth of the base rate."
    )

    @model_validator(mode="after")
    def _says_each_thing_once(self) -> Self:
        if self.every_steps is not None and self.boundaries is not None:
            raise ValueError("give `every_steps` or `boundaries`, not both")
        if self.slow_start_learning_rate is not None and not self.slow_start_steps:
            raise ValueError("`slow_start_learning_rate` needs `slow_start_steps`")
        return self


class Validation(Section):
    """How the model is scored while it trains."""

    every_epochs: Count | None = Field(
        None, description="Epochs between validations. Default: 1, or more for large volumes."
    )
    batch_size: Count | None = Field(
        None, description="Over all towers. Default: `batch_size` over a picture's views."
    )
    crop: Share | None = Field(
        None,
        description="The share of each side that a view keeps. Default: 1; 0.875 with `ten_crop`.",
    )
    tta: Tta = Field("none", description="Average over mirror images, or over ten crops.")
    window: Size | None = Field(
        None, description="Volumes: the most that is run in one piece. Default: `input.size`."
    )
    overlap: Annotated[float, Field(ge=0, le=0.9), NOT_A_FLAG] | None = Field(
        None,
        description="Volumes: the least share of a side in both of two neighboring windows. "
        "Default: 0.5.",
    )
    regions: Annotated[dict[_RegionName, _Members], Field(max_length=100)] | None = Field(
        None,
        description="Volumes: unions of classes, by name or label value, to score as well. "
        "Default: those in `dataset.json`.",
    )


def _on_the_hub(name: str) -> str:
    if not HUB_MODEL.fullmatch(name):
        raise ValueError("expected OWNER/NAME, such as timm/resnet18.a1_in1k")
    return name


class Init(Section):
    """Weights to start from. A run's own checkpoint always wins over them."""

    upload: Name | None = Field(None, description="The id of an uploaded weights file.")
    run: Name | None = Field(
        None,
        description="The id of another run, or its start. Its model and input are the defaults.",
    )
    checkpoint: Name | None = Field(
        None, description="Of that run: an id, `best` or `latest`. Default: `best`."
    )
    hub: Annotated[str, AfterValidator(_on_the_hub)] | None = Field(
        None, description="A model on the Hugging Face hub.", examples=["timm/resnet18.a1_in1k"]
    )
    exclude_scopes: Scopes = Field([], description="Of the model. These start afresh.")
    checkpoint_scope: Scope | None = Field(
        None, description="The scope in the file that stands for the model's root."
    )
    ignore_missing: bool = Field(False, description="Start missing or misshapen variables afresh.")
    start_step: CountOrZero = Field(0, description="Count steps, and the schedule, on from here.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.upload, self.run, self.hub)) != 1:
            raise ValueError("give exactly one of `upload`, `run` and `hub`")
        if self.checkpoint is not None and self.run is None:
            raise ValueError("`checkpoint` needs `run`")
        return self


class Watch(Section):
    """What is recorded about layers and examples."""

    every_steps: Count = Field(20, description="How often weight statistics are logged.")
    histogram_every_steps: CountOrZero | None = Field(
        None,
        description="A multiple of `every_steps`, or 0 for never. "
        "Default: 10 times that, or more if a run would have over 100.",
    )
    layers: Literal["all"] | Annotated[Scopes, Field(min_length=1)] = Field(
        "all", description="The scopes whose tensors and activations have statistics."
    )
    print_layers: Scopes = Field([], description="Their outputs are printed at each log point.")
    examples: bool = Field(True, description="Record each example's figures in every epoch.")
    probabilities_mib: Whole = Field(
        8,
        ge=0,
        le=1024,
        description="Keep every class's probability if a split's fit in this, each epoch.",
    )
    sample_images: Whole = Field(
        32, ge=0, le=256, description="How many augmented pictures are saved to look at."
    )

    @model_validator(mode="after")
    def _histograms_at_log_points(self) -> Self:
        if (self.histogram_every_steps or 0) % self.every_steps:
            raise ValueError(
                f"`histogram_every_steps` must be a multiple of `every_steps`, {self.every_steps}"
            )
        return self


class Checkpoints(Section):
    """When the weights are saved, and which are kept."""

    metric: Metric | None = Field(
        None, description="What is best. Default: `val/loss`; `val/macro_dice` for volumes."
    )
    mode: Literal["min", "max"] | None = Field(
        None, description="Default: `min` for the loss, else `max`."
    )
    keep_best: Whole = Field(3, ge=1, le=1000, description="How many of the best are kept.")
    every_seconds: Positive | None = Field(
        300.0, description="Save when the last is this old. `null` is never."
    )
    every_steps: Count | None = Field(None, description="Save at each multiple of this.")
    keep_every_steps: Count | None = Field(
        None, description="Write a checkpoint at each multiple of this, and never prune it."
    )


class EarlyStopping(Section):
    """End a run that has stopped improving."""

    patience: Count = Field(description="Stop when the best is this many epochs old.")

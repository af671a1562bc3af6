"""The sections of a run spec. None means "choose for me", and `resolve` does."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from towerwatch.wire.base import Request

_LARGEST_REAL = 1e38
"""Training computes in 32-bit floats."""


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


def _square(value: object) -> object:
    return [value, value] if isinstance(value, int) else value


def _switched_off(value: object) -> object:
    return "none" if value in (False, None, "no", "off") else value


# Bounds go before a validator. After it, pydantic cannot put them into the JSON schema.
_NOT_A_FLAG = BeforeValidator(_not_a_flag)
Whole = Annotated[int, _NOT_A_FLAG]
Real = Annotated[float, Field(allow_inf_nan=False), _NOT_A_FLAG]
Count = Annotated[int, Field(ge=1, le=2**31 - 1), _NOT_A_FLAG]
Positive = Annotated[float, Field(gt=0, le=_LARGEST_REAL, allow_inf_nan=False), _NOT_A_FLAG]
Fraction = Annotated[float, Field(ge=0, lt=1, allow_inf_nan=False), _NOT_A_FLAG]
Size = Annotated[
    list[Annotated[int, Field(ge=4, le=4096), _NOT_A_FLAG]],
    Field(min_length=2, max_length=2, description="Height and width."),
    BeforeValidator(_square),
]
Augmentation = Literal["flip_left_right", "flip_up_down", "shift", "brightness", "contrast"]
Augment = Annotated[
    Literal["none", "standard"] | Annotated[list[Augmentation], Field(max_length=16)],
    BeforeValidator(_switched_off),
]


class Section(Request):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Convnet(Section):
    name: Literal["convnet"] = "convnet"
    width: Whole = Field(32, ge=1, le=512, description="Filters in the first stage.")
    stages: Annotated[int, Field(ge=1, le=8), _NOT_A_FLAG] | None = Field(
        None, description="Each halves the picture. Default: by the input's size."
    )
    pooling: Literal["flatten", "average"] | None = Field(
        None, description="How the head reads the last stage. Default: by the input's size."
    )
    dropout: Fraction = 0.2


class Input(Section):
    size: Size | None = None
    channels: Annotated[Literal[1, 3], _NOT_A_FLAG] | None = None
    augment: Augment = "none"


class Loss(Section):
    name: Literal["cross_entropy"] = "cross_entropy"


class Optimizer(Section):
    name: Literal["adam", "adamw", "sgd", "rmsprop"] = "adam"
    learning_rate: Positive | None = None
    momentum: Fraction | None = Field(
        None, description="For adam and adamw, the decay of the first moment."
    )
    weight_decay: Real = Field(
        0.0,
        ge=0,
        le=_LARGEST_REAL,
        description="Adds this times each kernel to its gradient; adamw decouples it.",
    )
    clip_norm: Positive | None = Field(
        None, description="Caps the norm of the whole gradient, summed over towers."
    )


_SCHEDULE_FIELDS = {
    "power": ("poly",),
    "total_steps": ("poly", "cosine"),
    "factor": ("step",),
    "every_steps": ("step",),
    "boundaries": ("step",),
}


class Schedule(Section):
    name: Literal["constant", "step", "poly", "cosine"] = "cosine"
    per: Literal["step", "epoch"] = Field("step", description="How often the rate is set.")
    total_steps: Count | None = Field(None, description="Default: the run's length.")
    power: Positive | None = None
    factor: Annotated[float, Field(gt=0, le=1), _NOT_A_FLAG] | None = None
    every_steps: Count | None = None
    boundaries: Annotated[list[Count], Field(min_length=1, max_length=1000)] | None = None
    slow_start_steps: Whole = Field(0, ge=0, le=2**31 - 1)
    slow_start_learning_rate: Positive | None = None

    @model_validator(mode="after")
    def _fields_apply(self) -> Self:
        for field in self.foreign_fields(self.name):
            if getattr(self, field) is not None:
                users = " or ".join(_SCHEDULE_FIELDS[field])
                raise ValueError(f"`{field}` belongs to the {users} schedule, not {self.name}")
        if self.every_steps is not None and self.boundaries is not None:
            raise ValueError("give `every_steps` or `boundaries`, not both")
        if self.slow_start_learning_rate is not None and not self.slow_start_steps:
            raise ValueError("`slow_start_learning_rate` needs `slow_start_steps`")
        return self

    @staticmethod
    def foreign_fields(name: str) -> list[str]:
        """The fields that mean nothing to the schedule called `name`."""
        return [field for field, users in _SCHEDULE_FIELDS.items() if name not in users]


class Validation(Section):
    batch_size: Count | None = Field(None, description="Over all towers.")


class Watch(Section):
    every_steps: Count = Field(20, description="How often weight statistics are logged.")


class Checkpoints(Section):
    metric: Literal["val/loss", "val/accuracy", "val/top5_accuracy"] = "val/loss"
    mode: Literal["min", "max"] | None = Field(None, description="Default: by the metric.")
    keep_best: Whole = Field(3, ge=1, le=1000)
    every_seconds: Positive | None = 300.0
    every_steps: Count | None = None
    keep_every_steps: Count | None = Field(
        None, description="Write a checkpoint at each multiple of this, and never prune it."
    )


class EarlyStopping(Section):
    patience: Count = Field(description="Stop after this many epochs in a row with no new best.")

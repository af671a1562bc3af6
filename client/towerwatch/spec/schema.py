"""The run spec as people write it, and as it stands once every default is filled in."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from towerwatch.spec import parts
from towerwatch.spec.models import Model, ResolvedModel
from towerwatch.spec.presets import Preset, with_implied
from towerwatch.spec.scopes import Scopes
from towerwatch.spec.values import Count, CountOrZero, Real, Section, Size, Whole
from towerwatch.wire.base import Name

_Trainable = Literal["all"] | Annotated[Scopes, Field(min_length=1)]


class RunSpec(Section):
    dataset: Name = Field(description="`flowers` for the newest version, or `flowers@2`.")
    preset: Preset | None = Field(None, description="A recipe. Other fields override it.")
    model: Model | None = Field(
        None, description="Default: `convnet`, or `vae_unet3d` for volumes."
    )
    input: parts.Input = parts.Input()
    loss: parts.Loss = parts.Loss()
    optimizer: parts.Optimizer = parts.Optimizer()
    schedule: parts.Schedule = parts.Schedule()
    epochs: Count | None = Field(
        None,
        description="Passes over the training examples. "
        "Default: 10; for volumes, what makes 3,000 crops (100,000 on GPUs), from 10 to 300.",
    )
    max_steps: Count | None = Field(
        None, description="The length in updates, in place of `epochs`."
    )
    batch_size: Count | None = Field(
        None,
        description="Over all towers. Default: 32; 64 from 5,000 training examples; 2 for volumes.",
    )
    towers: Whole = Field(
        1, ge=1, le=64, description="On each machine: GPUs, or logical devices on a CPU."
    )
    machines: Whole = Field(
        1, ge=1, le=64, description="Several need that many workers with a `--peer-address`."
    )
    batch_norm: Literal["synchronized", "per_tower"] = Field(
        "synchronized",
        description="`per_tower` normalizes each shard alone, which saves all-reduces, "
        "and drops an epoch's ragged last batch.",
    )
    device: Literal["auto", "gpu", "cpu"] = Field(
        "auto", description="`auto` takes no CPU worker while a GPU worker is registered."
    )
    xla: bool = Field(False, description="Compile each tower's passes. It is slower on a CPU.")
    deterministic: bool | None = Field(
        None,
        description="TensorFlow's deterministic operations, which an exact resume needs. "
        "Default: true on CPU; false on GPU, and with `xla`.",
    )
    precision: Literal["float32", "mixed_float16", "mixed_bfloat16"] = Field(
        "float32", description="The mixed ones compute in 16 bits, for GPUs."
    )
    seed: Whole = Field(
        0,
        ge=0,
        le=2**31 - 1,
        description="Decides the first weights, the order, augmentation and dropout.",
    )
    validation: parts.Validation = parts.Validation()
    init: parts.Init | None = None
    trainable_scopes: _Trainable | None = Field(
        None,
        description="The rest is frozen. "
        "Default: `all`; `[head]` with `init.hub` and under 1,000 training examples.",
    )
    watch: parts.Watch = parts.Watch()
    checkpoints: parts.Checkpoints = parts.Checkpoints()
    early_stopping: parts.EarlyStopping | None = None

    @property
    def all_towers(self) -> int:
        return self.towers * self.machines

    @model_validator(mode="before")
    @classmethod
    def _add_implied(cls, fields: Any) -> Any:
        return with_implied(fields) if isinstance(fields, dict) else fields

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.epochs is not None and self.max_steps is not None:
            raise ValueError("give `epochs` or `max_steps`, not both")
        return self


class ResolvedInput(parts.Input):
    size: Size
    channels: Count


class ResolvedLoss(parts.Loss):
    name: parts.LossName
    class_weights: list[Real] | None = None


class ResolvedOptimizer(parts.Optimizer):
    learning_rate: Real
    momentum: Real
    no_decay_scopes: Scopes
    last_layer_multiplier: Real


class ResolvedValidation(parts.Validation):
    every_epochs: Count
    batch_size: Count
    regions: dict[str, list[str]] | None = None  # type: ignore[assignment]

    @property
    def kept_share(self) -> float:
        return self.crop or 1.0


class ResolvedWatch(parts.Watch):
    histogram_every_steps: CountOrZero


class ResolvedCheckpoints(parts.Checkpoints):
    metric: parts.Metric
    mode: Literal["min", "max"]


class ResolvedSpec(RunSpec):
    """A null that remains means "off" or "does not apply". It can be submitted as it is."""

    model: ResolvedModel
    input: ResolvedInput
    loss: ResolvedLoss
    optimizer: ResolvedOptimizer
    batch_size: Count
    deterministic: bool
    validation: ResolvedValidation
    trainable_scopes: _Trainable
    watch: ResolvedWatch
    checkpoints: ResolvedCheckpoints

    @property
    def examples_per_step(self) -> int:
        return self.batch_size * self.optimizer.accumulate_steps

"""The run spec as people write it, and as it stands once every default is filled in."""

from typing import Literal, Self

from pydantic import Field, model_validator

from towerwatch.spec import parts
from towerwatch.spec.parts import Count, Real, Section, Size, Whole
from towerwatch.wire.base import Name


class RunSpec(Section):
    dataset: Name = Field(description="`flowers` for the newest version, or `flowers@2`.")
    model: parts.Convnet = parts.Convnet()
    input: parts.Input = parts.Input()
    loss: parts.Loss = parts.Loss()
    optimizer: parts.Optimizer = parts.Optimizer()
    schedule: parts.Schedule = parts.Schedule()
    epochs: Count | None = None
    max_steps: Count | None = None
    batch_size: Count | None = Field(None, description="Over all towers.")
    towers: Whole = Field(1, ge=1, le=64, description="GPUs, or logical devices on a CPU.")
    batch_norm: Literal["synchronized", "per_tower"] = "synchronized"
    device: Literal["auto", "gpu", "cpu"] = "auto"
    xla: bool = False
    deterministic: bool | None = Field(
        None, description="Default: true on CPU; false on GPU, and with `xla`."
    )
    precision: Literal["float32", "mixed_float16", "mixed_bfloat16"] = "float32"
    seed: Whole = Field(0, ge=0, le=2**31 - 1)
    validation: parts.Validation = parts.Validation()
    watch: parts.Watch = parts.Watch()
    checkpoints: parts.Checkpoints = parts.Checkpoints()
    early_stopping: parts.EarlyStopping | None = None

    @model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.epochs is not None and self.max_steps is not None:
            raise ValueError("give `epochs` or `max_steps`, not both")
        return self


class ResolvedConvnet(parts.Convnet):
    stages: Whole
    pooling: Literal["flatten", "average"]


class ResolvedInput(parts.Input):
    size: Size
    channels: Literal[1, 3]


class ResolvedOptimizer(parts.Optimizer):
    learning_rate: Real
    momentum: Real


class ResolvedValidation(parts.Validation):
    batch_size: Count


class ResolvedCheckpoints(parts.Checkpoints):
    mode: Literal["min", "max"]


class ResolvedSpec(RunSpec):
    """A null that remains means "off" or "does not apply". It can be submitted as it is."""

    model: ResolvedConvnet
    input: ResolvedInput
    optimizer: ResolvedOptimizer
    batch_size: Count
    deterministic: bool
    validation: ResolvedValidation
    checkpoints: ResolvedCheckpoints

"""Fill in a spec's defaults from its data set, and check what only the two together can tell."""

import math
from collections.abc import Iterator
from typing import Any

from towerwatch.spec.schema import ResolvedSpec, RunSpec
from towerwatch.spec.timeline import START, Position, last_step
from towerwatch.wire.base import FieldError
from towerwatch.wire.datasets import DatasetFacts

_LEARNING_RATES = {"adam": 2e-3, "adamw": 2e-3, "rmsprop": 1e-3, "sgd": 0.05}
_MOMENTA = {"adam": 0.9, "adamw": 0.9, "rmsprop": 0.0, "sgd": 0.9}
_LARGEST_DEFAULT_SIDE = 96
_PHOTO_SIDE = 48


class SpecError(ValueError):
    def __init__(self, errors: list[FieldError]) -> None:
        super().__init__("; ".join(f"{error.field}: {error.message}" for error in errors))
        self.errors = errors


def resolve(
    spec: RunSpec, facts: DatasetFacts, *, gpus_registered: bool, start: Position = START
) -> ResolvedSpec:
    """`spec.dataset` must already name a version. A fork passes the position it starts from."""
    draft = spec.model_dump()
    on_gpu = spec.device == "gpu" or (spec.device == "auto" and gpus_registered)
    _fill(draft, deterministic=not (on_gpu or spec.xla), batch_size=_batch_size(spec, facts))
    if spec.max_steps is None:
        _fill(draft, epochs=10)
    _fill(draft["input"], size=_input_size(facts), channels=facts.channels)
    side = min(draft["input"]["size"])
    _fill(draft["model"], stages=_stages(side), pooling=_pooling(draft["input"]["size"]))
    name = spec.optimizer.name
    _fill(draft["optimizer"], learning_rate=_LEARNING_RATES[name], momentum=_MOMENTA[name])
    _fill(draft["validation"], batch_size=draft["batch_size"])
    _fill(draft["checkpoints"], mode="min" if spec.checkpoints.metric.endswith("loss") else "max")

    unscheduled = ResolvedSpec.model_validate(draft)
    if errors := list(_conflicts(unscheduled, facts)):
        raise SpecError(errors)
    _fill_schedule(draft, max(1, last_step(unscheduled, facts.splits["train"], start)))
    return ResolvedSpec.model_validate(draft)


def _fill(section: dict[str, Any], **defaults: object) -> None:
    section.update({key: value for key, value in defaults.items() if section[key] is None})


def _batch_size(spec: RunSpec, facts: DatasetFacts) -> int:
    wanted = min(64 if facts.splits["train"] >= 5000 else 32, facts.splits["train"])
    return max(1, wanted // spec.towers) * spec.towers


def _input_size(facts: DatasetFacts) -> list[int]:
    scale = min(1.0, _LARGEST_DEFAULT_SIDE / max(facts.median_size))
    return [max(4, round(side * scale)) for side in facts.median_size]


def _stages(side: int) -> int:
    return max(1, min(5, int(math.log2(side / 4))))


def _pooling(size: list[int]) -> str:
    """Tiny pictures are mostly centred, so a feature's place says much. In photos it does not."""
    return "flatten" if max(size) < _PHOTO_SIDE else "average"


def _fill_schedule(draft: dict[str, Any], steps: int) -> None:
    schedule = draft["schedule"]
    if schedule["name"] in ("poly", "cosine"):
        _fill(schedule, total_steps=min(steps, 2**31 - 1))
    if schedule["name"] == "poly":
        _fill(schedule, power=0.9)
    if schedule["name"] == "step":
        _fill(schedule, factor=0.1)
        if schedule["boundaries"] is None:
            _fill(schedule, every_steps=min(math.ceil(steps / 3), 2**31 - 1))
    if schedule["slow_start_steps"]:
        _fill(schedule, slow_start_learning_rate=draft["optimizer"]["learning_rate"] / 10)


def _conflicts(spec: ResolvedSpec, facts: DatasetFacts) -> Iterator[FieldError]:
    if spec.batch_size < spec.towers:
        message = f"{spec.batch_size} examples cannot be shared among {spec.towers} towers"
        yield FieldError(field="batch_size", message=message)
    if spec.batch_norm == "per_tower" and spec.batch_size > facts.splits["train"]:
        message = (
            f"per-tower batch norm drops a ragged batch, and the {facts.splits['train']} "
            f"training examples do not fill one of {spec.batch_size}"
        )
        yield FieldError(field="batch_size", message=message)
    if spec.xla and spec.deterministic:
        message = "XLA has no deterministic gradient for max pooling; leave `deterministic` out"
        yield FieldError(field="xla", message=message)
    if spec.xla and spec.towers > 1 and spec.batch_norm == "synchronized":
        message = "XLA cannot synchronize batch norm across towers; set `batch_norm: per_tower`"
        yield FieldError(field="xla", message=message)
    if min(spec.input.size) < 2**spec.model.stages:
        message = f"{spec.model.stages} halvings leave nothing of {min(spec.input.size)} pixels"
        yield FieldError(field="model.stages", message=message)
    if spec.checkpoints.metric == "val/top5_accuracy" and len(facts.classes) <= 5:
        message = f"top-5 accuracy needs more than 5 classes, and there are {len(facts.classes)}"
        yield FieldError(field="checkpoints.metric", message=message)

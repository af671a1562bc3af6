"""Fill in a spec's defaults from its data set."""

import math
from typing import Any

from towerwatch.spec.augmentation import changes_of
from towerwatch.spec.class_weights import class_weights
from towerwatch.spec.conflicts import refuse_conflicts, refuse_spent_schedule
from towerwatch.spec.parts import TEN_CROP_SHARE, VIEWS, Init
from towerwatch.spec.schema import ResolvedSpec, RunSpec
from towerwatch.spec.scopes import in_scope
from towerwatch.spec.timeline import Position, last_step
from towerwatch.wire.datasets import DatasetFacts

_Draft = dict[str, Any]

_LEARNING_RATES = {"adam": 2e-3, "adamw": 2e-3, "rmsprop": 1e-3, "sgd": 0.05}
_MOMENTA = {"adam": 0.9, "adamw": 0.9, "rmsprop": 0.0, "sgd": 0.9}
_PHOTO_SIDE = 48
_SMALL_SIDE = 96
_IMAGENET_SIDE = 224
_FEW_EXAMPLES = 1000
"""With fewer, a backbone from the hub is left frozen."""


def resolve(
    spec: RunSpec, facts: DatasetFacts, *, gpus_registered: bool, start: Position | None = None
) -> ResolvedSpec:
    """`spec.dataset` must already name a version. A fork passes the position it starts from."""
    draft = spec.model_dump()
    on_gpu = spec.device == "gpu" or (spec.device == "auto" and gpus_registered)
    _fill(draft, deterministic=not (on_gpu or spec.xla), batch_size=_batch_size(spec, facts))
    if spec.max_steps is None:
        _fill(draft, epochs=10)
    _fill(draft, trainable_scopes=["head"] if _suits_head_only(spec.init, facts) else "all")
    _fill_input(draft, spec, facts)
    _fill_model(draft["model"], draft["input"]["size"])
    _fill_loss(draft, spec, facts)
    _fill_optimizer(draft)
    _fill_validation(draft, spec)
    _fill(draft["checkpoints"], mode="min" if spec.checkpoints.metric.endswith("loss") else "max")

    unscheduled = ResolvedSpec.model_validate(draft)
    refuse_conflicts(unscheduled, facts)
    _fill_schedule(draft, max(1, last_step(unscheduled, facts.splits["train"], start)))
    resolved = ResolvedSpec.model_validate(draft)
    if start is None:
        refuse_spent_schedule(resolved)
    return resolved


def _fill(section: _Draft, **defaults: object) -> None:
    section.update({key: value for key, value in defaults.items() if section[key] is None})


def _batch_size(spec: RunSpec, facts: DatasetFacts) -> int:
    wanted = min(64 if facts.splits["train"] >= 5000 else 32, facts.splits["train"])
    return max(1, wanted // spec.towers) * spec.towers


def _suits_head_only(init: Init | None, facts: DatasetFacts) -> bool:
    """Not if part of the backbone may start afresh: it would stay random."""
    if init is None or init.ignore_missing or not _within_head(init.exclude_scopes):
        return False
    return init.hub is not None and facts.splits["train"] < _FEW_EXAMPLES


def _within_head(scopes: list[str] | str) -> bool:
    return scopes != "all" and all(in_scope(scope, "head") for scope in scopes)


def _fill_input(draft: _Draft, spec: RunSpec, facts: DatasetFacts) -> None:
    if spec.model.name in ("resnet", "keras_application"):
        side = max(_SMALL_SIDE, min(_IMAGENET_SIDE, *facts.median_size))
        _fill(draft["input"], size=[side, side], channels=3)
    else:
        largest = _IMAGENET_SIDE if spec.model.name == "resnet_v2" else _SMALL_SIDE
        scale = min(1.0, largest / max(facts.median_size))
        size = [max(4, round(side * scale)) for side in facts.median_size]
        _fill(draft["input"], size=size, channels=facts.channels)
    if isinstance(spec.input.augment, list):
        draft["input"]["augment"] = changes_of(spec.input.augment)


def _fill_model(model: _Draft, size: list[int]) -> None:
    if model["name"] == "convnet":
        # Tiny pictures are mostly centred, so a feature's place says much. In photos it does not.
        pooling = "flatten" if max(size) < _PHOTO_SIDE else "average"
        _fill(model, stages=max(1, min(5, int(math.log2(min(size) / 4)))), pooling=pooling)
    if model["name"] == "resnet_v2":
        _fill(model, stem="3x3" if max(size) < _SMALL_SIDE else "7x7")
        if model["blocks"] is None:
            _fill(model, depth=50)
        if model["head"] == "cosine":
            momentum = model["norm_momentum"]
            _fill(model, head_norm_momentum=momentum, initial_scale=10.0, scale_penalty=0.0)


def _fill_loss(draft: _Draft, spec: RunSpec, facts: DatasetFacts) -> None:
    loss, model = draft["loss"], draft["model"]
    loss["class_weights"] = class_weights(spec.loss, facts)
    if loss["name"] == "focal":
        _fill(loss, gamma=2.0, alpha=0.75, normalize=True)
        if model["name"] != "plugin" and model.get("head") != "cosine":
            _fill(loss, prior=0.01)


def _fill_optimizer(draft: _Draft) -> None:
    optimizer, model = draft["optimizer"], draft["model"]
    rate = _LEARNING_RATES[optimizer["name"]]
    if draft["init"] and optimizer["learning_rate"] is None:
        if _within_head(draft["trainable_scopes"]):
            rate *= 5
        elif model["name"] != "plugin":
            # Loaded layers need only a nudge, while the head starts from nothing.
            rate /= 10
            _fill(optimizer, last_layer_multiplier=10.0)
    exempt = ["*/*/se"] if model.get("se_ratio") else []
    if model.get("head") == "cosine":
        exempt.append("head")  # It normalizes its outputs, so decay would only raise its rate.
    momentum = _MOMENTA[optimizer["name"]]
    _fill(optimizer, learning_rate=rate, momentum=momentum)
    _fill(optimizer, no_decay_scopes=exempt, last_layer_multiplier=1.0)
    if optimizer["name"] == "sgd":
        _fill(optimizer, nesterov=False)


def _fill_validation(draft: _Draft, spec: RunSpec) -> None:
    tta = spec.validation.tta
    batch_size = max(spec.towers, draft["batch_size"] // VIEWS[tta])
    crop = TEN_CROP_SHARE if tta == "ten_crop" else 1.0
    _fill(draft["validation"], batch_size=batch_size, crop=crop)


def _fill_schedule(draft: _Draft, steps: int) -> None:
    schedule = draft["schedule"]
    if schedule["name"] in ("poly", "cosine"):
        _fill(schedule, total_steps=min(steps, 2**31 - 1))
    if schedule["name"] == "poly":
        _fill(schedule, power=0.9)
    if schedule["name"] == "inverse":
        _fill(schedule, gamma=1e-4, power=0.75)
    if schedule["name"] == "step":
        _fill(schedule, factor=0.1)
        if schedule["boundaries"] is None:
            _fill(schedule, every_steps=min(math.ceil(steps / 3), 2**31 - 1))
    if schedule["slow_start_steps"]:
        rate = draft["optimizer"]["learning_rate"]
        _fill(schedule, slow_start_learning_rate=rate / 10 or rate)

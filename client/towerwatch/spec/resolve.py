"""Fill in a spec's defaults from its data set."""

import math

from towerwatch.spec.augmentation import changes_of
from towerwatch.spec.changes import merged
from towerwatch.spec.class_weights import class_weights
from towerwatch.spec.conflicts import refuse_conflicts, refuse_spent_schedule
from towerwatch.spec.drafts import Draft, fill, refuse_any
from towerwatch.spec.kinds import misfits, spread_sides
from towerwatch.spec.models import Convnet
from towerwatch.spec.parts import Init
from towerwatch.spec.picture_defaults import fill_for_pictures
from towerwatch.spec.presets import rate_of
from towerwatch.spec.schema import ResolvedSpec, RunSpec
from towerwatch.spec.scopes import in_scope
from towerwatch.spec.timeline import Position, last_step
from towerwatch.spec.volume_defaults import default_model, fill_for_volumes
from towerwatch.wire.datasets import DatasetFacts

_LEARNING_RATES = {"adam": 2e-3, "adamw": 2e-3, "rmsprop": 1e-3, "sgd": 0.05}
_MOMENTA = {"adam": 0.9, "adamw": 0.9, "rmsprop": 0.0, "sgd": 0.9}
_FEW_EXAMPLES = 1000
"""With fewer, a backbone from the hub is left frozen."""
_LEAST_POINTS_BETWEEN_HISTOGRAMS = 10
_MOST_HISTOGRAMS = 100


def resolve(
    spec: RunSpec, facts: DatasetFacts, *, gpus_registered: bool, start: Position | None = None
) -> ResolvedSpec:
    """`spec.dataset` must already name a version. A fork passes the position it starts from."""
    on_gpu = spec.device == "gpu" or (spec.device == "auto" and gpus_registered)
    if spec.model is None:
        model = default_model(facts, on_gpu=on_gpu) if facts.volumes else Convnet()
        spec = spec.model_copy(update={"model": model})
    draft = spec.model_dump()
    spread_sides(draft, facts.kind)
    refuse_any(misfits(draft, facts))
    if facts.volumes:
        fill_for_volumes(draft, spec, facts, on_gpu=on_gpu)
    else:
        fill_for_pictures(draft, spec, facts)
    fill(draft, deterministic=not (on_gpu or spec.xla))
    fill(draft, trainable_scopes=["head"] if _suits_head_only(spec.init, facts) else "all")
    if isinstance(spec.input.augment, list):
        draft["input"]["augment"] = changes_of(spec.input.augment)
    _fill_loss(draft, spec, facts)
    _fill_optimizer(draft)
    checkpoints = draft["checkpoints"]
    fill(checkpoints, mode="min" if checkpoints["metric"].endswith("loss") else "max")

    unscheduled = ResolvedSpec.model_validate(
        merged(draft, {"watch": {"histogram_every_steps": 0}})
    )
    refuse_conflicts(unscheduled, facts)
    steps = max(1, last_step(unscheduled, facts.splits["train"], start))
    _fill_schedule(draft, steps)
    _fill_watch(draft["watch"], steps)
    resolved = ResolvedSpec.model_validate(draft)
    if start is None:
        refuse_spent_schedule(resolved)
    return resolved


def _suits_head_only(init: Init | None, facts: DatasetFacts) -> bool:
    """Not if part of the backbone may start afresh: it would stay random."""
    if init is None or init.ignore_missing or not _within_head(init.exclude_scopes):
        return False
    return init.hub is not None and facts.splits["train"] < _FEW_EXAMPLES


def _within_head(scopes: list[str] | str) -> bool:
    return scopes != "all" and all(in_scope(scope, "head") for scope in scopes)


def _fill_loss(draft: Draft, spec: RunSpec, facts: DatasetFacts) -> None:
    loss, model = draft["loss"], draft["model"]
    loss["class_weights"] = class_weights(spec.loss, facts)
    fill(loss, name="cross_entropy")
    if loss["name"] == "dice_vae":
        fill(loss, reconstruction_weight=0.1, kl_weight=0.1)
    if loss["name"] == "focal":
        fill(loss, gamma=2.0, alpha=0.75, normalize=True)
        if model["name"] not in ("plugin", "fcn3d") and model.get("head") != "cosine":
            fill(loss, prior=0.01)


def usual_rate(spec: ResolvedSpec) -> float:
    """The learning rate that this spec would have had, had it named none."""
    return rate_of(spec.preset, spec.optimizer.name) or _default_rate(spec.model_dump())


def _default_rate(draft: Draft) -> float:
    rate = _LEARNING_RATES[draft["optimizer"]["name"]]
    if draft["init"] and _within_head(draft["trainable_scopes"]):
        return rate * 5
    return rate / 10 if _tunes_backbone(draft) else rate


def _tunes_backbone(draft: Draft) -> bool:
    """Loaded layers need only a nudge, while the head starts from nothing."""
    known_head = draft["model"]["name"] != "plugin"
    return bool(draft["init"]) and known_head and not _within_head(draft["trainable_scopes"])


def _fill_optimizer(draft: Draft) -> None:
    optimizer, model = draft["optimizer"], draft["model"]
    if optimizer["learning_rate"] is None and _tunes_backbone(draft):
        fill(optimizer, last_layer_multiplier=10.0)
    exempt = ["*/*/se"] if model.get("se_ratio") else []
    if model.get("head") == "cosine":
        exempt.append("head")  # It normalizes its outputs, so decay would only raise its rate.
    momentum = _MOMENTA[optimizer["name"]]
    fill(optimizer, learning_rate=_default_rate(draft), momentum=momentum)
    fill(optimizer, no_decay_scopes=exempt, last_layer_multiplier=1.0)
    if optimizer["name"] == "sgd":
        fill(optimizer, nesterov=False)


def _fill_watch(watch: Draft, steps: int) -> None:
    every = watch["every_steps"]
    points = max(_LEAST_POINTS_BETWEEN_HISTOGRAMS, math.ceil(steps / every / _MOST_HISTOGRAMS))
    fill(watch, histogram_every_steps=every * min(points, (2**31 - 1) // every))


def _fill_schedule(draft: Draft, steps: int) -> None:
    schedule = draft["schedule"]
    if schedule["name"] in ("poly", "cosine"):
        fill(schedule, total_steps=min(steps, 2**31 - 1))
    if schedule["name"] == "poly":
        fill(schedule, power=0.9)
    if schedule["name"] == "inverse":
        fill(schedule, gamma=1e-4, power=0.75)
    if schedule["name"] == "step":
        fill(schedule, factor=0.1)
        if schedule["boundaries"] is None:
            fill(schedule, every_steps=min(math.ceil(steps / 3), 2**31 - 1))
    if schedule["slow_start_steps"]:
        rate = draft["optimizer"]["learning_rate"]
        fill(schedule, slow_start_learning_rate=rate / 10 or rate)

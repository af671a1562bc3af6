"""The defaults that a data set of pictures chooses."""

import math

from towerwatch.spec.drafts import Draft, fill
from towerwatch.spec.parts import TEN_CROP_SHARE, VIEWS
from towerwatch.spec.schema import RunSpec
from towerwatch.wire.datasets import DatasetFacts

_PHOTO_SIDE = 48
_SMALL_SIDE = 96
_IMAGENET_SIDE = 224


def fill_for_pictures(draft: Draft, spec: RunSpec, facts: DatasetFacts) -> None:
    wanted = min(64 if facts.splits["train"] >= 5000 else 32, facts.splits["train"])
    fill(draft, batch_size=max(1, wanted // spec.all_towers) * spec.all_towers)
    if spec.max_steps is None:
        fill(draft, epochs=10)
    _fill_input(draft["input"], draft["model"]["name"], facts)
    _fill_model(draft["model"], draft["input"]["size"])

    tta = spec.validation.tta
    batch_size = max(spec.all_towers, draft["batch_size"] // VIEWS[tta])
    crop = TEN_CROP_SHARE if tta == "ten_crop" else 1.0
    fill(draft["validation"], every_epochs=1, batch_size=batch_size, crop=crop)
    fill(draft["checkpoints"], metric="val/loss")


def _fill_input(section: Draft, model: str, facts: DatasetFacts) -> None:
    if model in ("resnet", "keras_application"):
        side = max(_SMALL_SIDE, min(_IMAGENET_SIDE, *facts.median_size))
        fill(section, size=[side, side], channels=3)
    else:
        largest = _IMAGENET_SIDE if model == "resnet_v2" else _SMALL_SIDE
        scale = min(1.0, largest / max(facts.median_size))
        size = [max(4, round(side * scale)) for side in facts.median_size]
        fill(section, size=size, channels=facts.channels)


def _fill_model(model: Draft, size: list[int]) -> None:
    if model["name"] == "convnet":
        # Tiny pictures are mostly centred, so a feature's place says much. In photos it does not.
        pooling = "flatten" if max(size) < _PHOTO_SIDE else "average"
        fill(model, stages=max(1, min(5, int(math.log2(min(size) / 4)))), pooling=pooling)
    if model["name"] == "resnet_v2":
        fill(model, stem="3x3" if max(size) < _SMALL_SIDE else "7x7")
        if model["blocks"] is None:
            fill(model, depth=50)
        if model["head"] == "cosine":
            momentum = model["norm_momentum"]
            fill(model, head_norm_momentum=momentum, initial_scale=10.0, scale_penalty=0.0)

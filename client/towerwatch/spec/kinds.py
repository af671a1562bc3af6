"""Which of a spec's fields and values suit only pictures, and which only volumes."""

import math
from collections.abc import Iterator
from typing import Any

from towerwatch.spec.augmentation import VOLUME_CHANGES
from towerwatch.spec.changes import value_at
from towerwatch.spec.drafts import Conflicts, Draft
from towerwatch.wire.datasets import DatasetFacts, DatasetKind

_NOUNS: dict[DatasetKind, str] = {"images": "pictures", "volumes": "volumes"}
_AXES: dict[DatasetKind, tuple[str, ...]] = {
    "images": ("height", "width"),
    "volumes": ("x", "y", "z"),
}
_MOST_VOXELS = 512**3
_ANY_VALUE = ()
ONLY_FOR: dict[DatasetKind, dict[str, tuple[Any, ...]]] = {
    "images": {
        "preset": ("se-resnet-cosine",),
        "model.name": ("convnet", "resnet_v2", "resnet", "keras_application"),
        "input.augment": ("strong",),
        "validation.crop": _ANY_VALUE,
        "validation.tta": ("ten_crop",),
        "checkpoints.metric": ("val/top5_accuracy",),
    },
    "volumes": {
        "preset": ("fcn3d", "vae-unet3d"),
        "model.name": ("fcn3d", "vae_unet3d"),
        "input.foreground_share": _ANY_VALUE,
        "loss.name": ("dice", "dice_vae"),
        "validation.window": _ANY_VALUE,
        "validation.overlap": _ANY_VALUE,
        "validation.regions": _ANY_VALUE,
        "checkpoints.metric": ("val/macro_dice", "val/micro_dice"),
    },
}


def spread_sides(draft: Draft, kind: DatasetKind) -> None:
    """One number stands for a square or a cube."""
    for section, field in ((draft["input"], "size"), (draft["validation"], "window")):
        if section[field] and len(section[field]) == 1:
            section[field] = section[field] * len(_AXES[kind])


def misfits(draft: Draft, facts: DatasetFacts) -> Conflicts:
    other: DatasetKind = "images" if facts.kind == "volumes" else "volumes"
    reason = f"is for {_NOUNS[other]}, and {draft['dataset']} has {_NOUNS[facts.kind]}"
    for field, values in ONLY_FOR[other].items():
        value = value_at(draft, field)
        if value in values or (values == _ANY_VALUE and value is not None):
            message = f"{value if values else 'this'} {reason}"
            if field != "model.name":
                yield field, message
            elif value_at(draft, "init.hub"):
                yield "init.hub", message
            else:
                yield field, f"{message}. Name one of {', '.join(ONLY_FOR[facts.kind][field])}"
            if field == "preset":
                return  # All that it implies would be listed too.
    if isinstance(changes := draft["input"]["augment"], list):
        for number, change in enumerate(changes):
            if (change["name"] in VOLUME_CHANGES) != (facts.kind == "volumes"):
                own = f". Theirs are {', '.join(VOLUME_CHANGES)}" if facts.volumes else ""
                yield f"input.augment.{number}", f"{change['name']} {reason}{own}"
    yield from _in_shapes(draft, facts)


def _in_shapes(draft: Draft, facts: DatasetFacts) -> Iterator[tuple[str, str]]:
    axes, channels = _AXES[facts.kind], draft["input"]["channels"]
    for field in ("input.size", "validation.window"):
        if (sides := value_at(draft, field)) and len(sides) != len(axes):
            yield field, f"for {_NOUNS[facts.kind]}, give [{', '.join(axes)}] or one number"
        elif sides and math.prod(sides) > _MOST_VOXELS:
            yield field, f"that is {math.prod(sides):,} voxels, and {_MOST_VOXELS:,} are the most"
    if facts.kind == "images" and channels not in (None, 1, 3):
        yield "input.channels", "pictures are read as grey or RGB, so give 1 or 3"
    if facts.kind == "volumes" and channels not in (None, facts.channels):
        yield "input.channels", f"{draft['dataset']} has {facts.channels}, one for each modality"

"""Cut a slice from a stored case, or from the mask that was predicted for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from towerwatch.formats.blocks import Blocks, whole
from towerwatch.formats.volumes import Case
from towerwatch.wire.cases import PLANES, Layer, Plane
from towerwatch_server.blobs.round_trips import fetching_first, keeping_head
from towerwatch_server.cases import drawing
from towerwatch_server.cases.drawing import Pixels
from towerwatch_server.datasets.records import Record
from towerwatch_server.errors import InvalidError, did_you_mean

_SLAB = 32
"""As thick as a block: the slices beside one are unpacked with it, and are asked for next."""


@dataclass(frozen=True)
class View:
    """As asked for. None is the default, which only a volume has."""

    plane: Plane | None
    position: int | None
    modality: str | None
    layer: Layer | None
    size: int | None

    @property
    def axis(self) -> int:
        return PLANES.index(self.plane or "axial")

    @property
    def needs_prediction(self) -> bool:
        return self.layer in ("prediction", "errors")


def draw(
    record: Record, view: View, predicted: Blocks | None = None, numbers: Pixels | None = None
) -> Image.Image:
    """`numbers` has the model's number for each of the data set's classes."""
    case, axis = _case(record), view.axis
    channel = _channel(record.modalities, view.modality)
    position = _fullest(record, axis) if view.position is None else view.position
    if position >= (count := case.truth.shape[axis]):
        message = f"this case has {PLANES[axis]} slices 0 to {count - 1}"
        raise InvalidError.field("position", message)
    size = drawing.picture_size(case.truth.shape, case.spacing, axis, view.size)
    if view.layer in (None, "image"):
        return drawing.scan(_scan(record, channel, axis, (position + 0.5) / count), size)

    def cut(mask: Blocks) -> Pixels:
        return _across(record, mask, axis, position, 1).squeeze(axis)

    truth = cut(case.truth) if numbers is None else numbers[cut(case.truth)]
    if view.layer == "truth":
        return drawing.mask(truth, size)
    if predicted is None:
        message = "a data set has only image and truth. Ask a run or an evaluation for this"
        raise InvalidError.field("layer", message)
    if view.layer == "prediction":
        return drawing.mask(cut(predicted), size)
    return drawing.errors(truth, cut(predicted), size)


def _channel(modalities: Sequence[str], name: str | None) -> int:
    if name is not None and name not in modalities:
        known = f"there is no modality {name!r}, only {', '.join(modalities)}."
        raise InvalidError.field("modality", known + did_you_mean(name, modalities))
    return 0 if name is None else modalities.index(name)


def _scan(record: Record, channel: int, axis: int, depth: float) -> Pixels:
    """`depth` runs from 0 to 1. The image has a grid of its own, and may have no slice there."""
    count = _case(record).channels[channel].shape[axis]
    place = min(max(round(depth * count - 0.5, 6), 0), count - 1)
    below, share = int(place), place % 1

    def stored(index: int) -> Pixels:
        slab = _slab(record, channel, axis, index - index % _SLAB)
        return slab.take([index % _SLAB], axis).squeeze(axis)

    if not share:
        return stored(below)
    return np.rint(stored(below) * (1 - share) + stored(below + 1) * share).astype(np.uint8)


@lru_cache(maxsize=8)
def _slab(record: Record, channel: int, axis: int, start: int) -> Pixels:
    case = _case(record)
    values = _across(record, case.channels[channel], axis, start, _SLAB)
    return np.stack([drawing.shades(part, *case.ranges[channel]) for part in values])


@lru_cache(maxsize=1024)
def _fullest(record: Record, axis: int) -> int:
    """The slice with most foreground, or else the middle one."""
    truth, others = _case(record).truth, tuple({0, 1, 2} - {axis})
    slabs = (
        _across(record, truth, axis, start, _SLAB) for start in range(0, truth.shape[axis], _SLAB)
    )
    counts = np.concatenate([np.count_nonzero(slab, axis=others) for slab in slabs])
    return int(counts.argmax()) if counts.any() else len(counts) // 2


@lru_cache(maxsize=16)
def _case(record: Record) -> Case:
    return Case.open(keeping_head(record.read))


def _across(record: Record, blocks: Blocks, axis: int, start: int, thickness: int) -> NDArray[Any]:
    box = list(whole(blocks.shape))
    box[axis] = slice(start, min(start + thickness, blocks.shape[axis]))
    data = fetching_first(record.shard.store, blocks.data, blocks.spans(tuple(box)))
    return replace(blocks, data=data).read(tuple(box))

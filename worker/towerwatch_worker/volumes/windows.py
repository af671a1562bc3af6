"""Run a model over a whole volume in overlapping windows, and turn the result into a mask."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.blocks import Box, within
from towerwatch_worker.volumes.resampling import resample

SIGMA = 1 / 8
"""Of a window's weights, as a share of its side. Its middle has seen most of the surroundings."""
THRESHOLD = 0.5

_ALL_FLIPS = [axes for count in range(4) for axes in combinations(range(3), count)]

Volume = NDArray[np.float32]


class _Span(NamedTuple):
    """One axis of a window."""

    window: slice
    """It reaches past both ends of a short volume."""
    inside: slice
    weights: Volume
    """For `inside`. Those of all spans add up to 1 at each place."""


@dataclass(frozen=True)
class Tiling:
    smallest: Sequence[int]
    largest: Sequence[int]
    multiple: int
    overlap: float

    def window(self, shape: Sequence[int]) -> list[int]:
        """No larger than it must be: group norm sees the padding, and training had little."""
        rounded = (-(-side // self.multiple) * self.multiple for side in shape)
        limits = zip(self.smallest, rounded, self.largest, strict=True)
        return [min(max(least, side), most) for least, side, most in limits]

    def probabilities(
        self, image: Volume, run: Callable[[Volume], Volume], batch_size: int, *, flips: bool
    ) -> Volume:
        """`run` takes a batch of windows. Channels are last, here and there."""
        shape = image.shape[:3]
        spans = map(self._spans, shape, self.window(shape))
        mirrors = _ALL_FLIPS if flips else [()]
        views = product(product(*map(list, spans)), mirrors)
        total = None
        while batch := list(islice(views, batch_size)):
            windows = [np.flip(_cut(image, place), axes) for place, axes in batch]
            for (place, axes), output in zip(batch, run(np.stack(windows)), strict=True):
                if total is None:
                    total = np.zeros((*shape, output.shape[-1]), np.float32)
                window, inside, weights = zip(*place, strict=True)
                shares = np.einsum("x,y,z->xyz", *weights)[..., None] / len(mirrors)
                total[inside] += np.flip(output, axes)[within(inside, window)] * shares
        assert total is not None
        return total

    def _spans(self, side: int, window: int) -> Iterator[_Span]:
        if side <= window:
            start = -((window - side) // 2)
            yield _Span(slice(start, start + window), slice(0, side), np.ones(side, np.float32))
            return
        gaps = math.ceil((side - window) / max(1, int(window * (1 - self.overlap))))
        starts = [n * (side - window) // gaps for n in range(gaps + 1)]
        bell = np.exp(-0.5 * np.square((np.arange(window) - (window - 1) / 2) / (SIGMA * window)))
        sums = np.zeros(side)
        for start in starts:
            sums[start : start + window] += bell
        for start in starts:
            place = slice(start, start + window)
            yield _Span(place, place, (bell / sums[place]).astype(np.float32))


def padded(values: NDArray[Any], inside: Box, box: Box) -> NDArray[Any]:
    """`box`, of which `values` are the part `inside`. The rest is 0."""
    filled = np.zeros([axis.stop - axis.start for axis in box] + [*values.shape[3:]], values.dtype)
    filled[within(inside, box)] = values
    return filled


def _cut(image: Volume, place: Sequence[_Span]) -> Volume:
    window, inside, _ = zip(*place, strict=True)
    return padded(image[inside], inside, window)


def decide(probabilities: Volume, classes: int, shape: Sequence[int]) -> NDArray[np.uint8]:
    """Class numbers on a grid of `shape`. Without a channel for it, background has `THRESHOLD`."""
    channels = (resample(channel, shape) for channel in np.moveaxis(probabilities, -1, 0))
    has_background = probabilities.shape[-1] == classes
    best = next(channels) if has_background else np.full(shape, THRESHOLD, np.float32)
    mask = np.zeros(shape, np.uint8)
    for number, channel in enumerate(channels, start=1):
        mask[channel > best] = number
        best = np.maximum(best, channel)
    return mask

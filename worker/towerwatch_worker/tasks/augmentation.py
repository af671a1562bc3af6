"""Random changes to a training picture, as a pure function of (seed, epoch, example index)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from towerwatch.spec.parts import Augment, Augmentation
from towerwatch_worker.training.randomness import Stream, generator

Pixels = NDArray[np.uint8]

_LARGEST_SHIFT = 0.1
_LARGEST_BRIGHTENING = 32
_CONTRAST = (0.8, 1.2)


def _flip_left_right(pixels: Pixels, random: np.random.Generator) -> Pixels:
    return pixels[:, ::-1] if random.random() < 0.5 else pixels


def _flip_up_down(pixels: Pixels, random: np.random.Generator) -> Pixels:
    return pixels[::-1] if random.random() < 0.5 else pixels


def _shift(pixels: Pixels, random: np.random.Generator) -> Pixels:
    for axis, side in enumerate(pixels.shape[:2]):
        reach = max(1, int(side * _LARGEST_SHIFT))
        moved = np.arange(side) + random.integers(-reach, reach, endpoint=True)
        pixels = pixels.take(moved, axis, mode="clip")  # The edge fills the gap.
    return pixels


def _brightness(pixels: Pixels, random: np.random.Generator) -> Pixels:
    change = random.uniform(-_LARGEST_BRIGHTENING, _LARGEST_BRIGHTENING)
    return _rounded(pixels.astype(np.float32) + change)


def _contrast(pixels: Pixels, random: np.random.Generator) -> Pixels:
    mean = float(pixels.mean())
    return _rounded((pixels.astype(np.float32) - mean) * random.uniform(*_CONTRAST) + mean)


def _rounded(values: NDArray[np.floating]) -> Pixels:
    return values.round().clip(0, 255).astype(np.uint8)


_CHANGES: dict[Augmentation, Callable[[Pixels, np.random.Generator], Pixels]] = {
    "flip_left_right": _flip_left_right,
    "flip_up_down": _flip_up_down,
    "shift": _shift,
    "brightness": _brightness,
    "contrast": _contrast,
}
_POLICIES: dict[str, list[Augmentation]] = {
    "none": [],
    "standard": ["flip_left_right", "shift", "brightness", "contrast"],
}


def augment(pixels: Pixels, policy: Augment, seed: int, epoch: int, index: int) -> Pixels:
    names = _POLICIES[policy] if isinstance(policy, str) else policy
    if names:
        random = generator(Stream.AUGMENTATION, seed, epoch, index)
        for name in names:
            pixels = _CHANGES[name](pixels, random)
    return pixels

"""Random changes to a training picture, each drawn from the generator that it is given."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from towerwatch.spec.augmentation import Change, ChangeName

Pixels = NDArray[np.uint8]
_Draw = Callable[[], float]
_Motion = NDArray[np.float64]
"""A 3x3 matrix that takes a point (x, y, 1), measured from the centre, to its new place."""


def augment(pixels: Pixels, changes: Sequence[Change], random: np.random.Generator) -> Pixels:
    """Movements that follow one another are made as one, since each resampling blurs."""
    motion: _Motion | None = None
    for change in changes:
        assert change.probability is not None
        if random.random() >= change.probability:
            continue
        draw = _drawing(change, random)
        if change.name in _MOVEMENTS:
            step = _MOVEMENTS[change.name](draw, pixels.shape[1], pixels.shape[0])
            motion = step if motion is None else step @ motion
        else:
            pixels, motion = _RETOUCHES[change.name](_moved(pixels, motion), draw), None
    return _moved(pixels, motion)


def _drawing(change: Change, random: np.random.Generator) -> _Draw:
    low, high = change.range or (0, 0)
    return lambda: low + (high - low) * random.random()


def _pad(draw: _Draw, width: int, height: int) -> _Motion:
    """Add a margin of its own width to each edge, and shrink the whole back to the frame."""
    left, right, top, bottom = (draw() for _ in range(4))
    x, y = 1 / (1 + left + right), 1 / (1 + top + bottom)
    return _affine(x, 0, (left - right) * width * x / 2, 0, y, (top - bottom) * height * y / 2)


def _scale(draw: _Draw, *_: int) -> _Motion:
    factor = draw()
    return _affine(factor, 0, 0, 0, factor, 0)


def _shift(draw: _Draw, width: int, height: int) -> _Motion:
    """By whole pixels, which keeps tiny pictures sharp."""
    return _affine(1, 0, round(draw() * width), 0, 1, round(draw() * height))


def _rotate(draw: _Draw, *_: int) -> _Motion:
    angle = math.radians(draw())
    return _affine(math.cos(angle), math.sin(angle), 0, -math.sin(angle), math.cos(angle), 0)


def _affine(*first_rows: float) -> _Motion:
    return np.array([*first_rows, 0, 0, 1], np.float64).reshape(3, 3)


def _moved(pixels: Pixels, motion: _Motion | None) -> Pixels:
    """Black fills the gaps."""
    if motion is None:
        return pixels
    picture = _picture(pixels)
    x, y = picture.width / 2, picture.height / 2
    back = _affine(1, 0, x, 0, 1, y) @ np.linalg.inv(motion) @ _affine(1, 0, -x, 0, 1, -y)
    moved = picture.transform(
        picture.size, Image.Transform.AFFINE, back[:2].ravel().tolist(), Image.Resampling.BILINEAR
    )
    return np.asarray(moved).reshape(pixels.shape)


def _blur(pixels: Pixels, draw: _Draw) -> Pixels:
    blurred = _picture(pixels).filter(ImageFilter.GaussianBlur(draw()))
    return np.asarray(blurred).reshape(pixels.shape)


def _brightness(pixels: Pixels, draw: _Draw) -> Pixels:
    return _rounded(pixels + np.float32(draw()))


def _contrast(pixels: Pixels, draw: _Draw) -> Pixels:
    """About each channel's own mean."""
    planes = _planes(pixels)
    means = planes.mean(axis=(1, 2), keepdims=True)
    return _rounded((planes - means) * draw() + means).transpose(1, 2, 0)


def _saturation(pixels: Pixels, draw: _Draw) -> Pixels:
    """As in HSV: each channel's distance below the brightest is scaled, until one reaches 0."""
    planes = _planes(pixels)
    value = planes.max(axis=0)
    factor = np.minimum(draw(), value / np.maximum(value - planes.min(axis=0), 1))
    return _rounded(value - (value - planes) * factor).transpose(1, 2, 0)


def _hue(pixels: Pixels, draw: _Draw) -> Pixels:
    """Turn HSV's colour wheel. Pillow's own HSV has 8 bits, and would band the colours."""
    turn = draw()
    if pixels.shape[-1] == 1:
        return pixels
    red, green, blue = planes = _planes(pixels)
    value = planes.max(axis=0)
    chroma = value - planes.min(axis=0)
    from_green = np.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    sixths = np.where(value == red, green - blue, from_green) / np.maximum(chroma, 1) + 6 * turn
    places = sixths + np.array([5, 3, 1], np.float32)[:, None, None]
    places -= 6 * np.floor(places / 6)
    return _rounded(value - chroma * np.minimum(places, 4 - places).clip(0, 1)).transpose(1, 2, 0)


def _planes(pixels: Pixels) -> NDArray[np.float32]:
    """Channels first, where NumPy's reductions over them are many times faster."""
    return pixels.transpose(2, 0, 1).astype(np.float32, order="C")


def _picture(pixels: Pixels) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)


def _rounded(values: NDArray[np.floating]) -> Pixels:
    return values.round().clip(0, 255).astype(np.uint8)


_MOVEMENTS: dict[ChangeName, Callable[[_Draw, int, int], _Motion]] = {
    "pad": _pad,
    "scale": _scale,
    "shift": _shift,
    "rotate": _rotate,
}
_RETOUCHES: dict[ChangeName, Callable[[Pixels, _Draw], Pixels]] = {
    "flip_left_right": lambda pixels, _: pixels[:, ::-1],
    "flip_up_down": lambda pixels, _: pixels[::-1],
    "blur": _blur,
    "brightness": _brightness,
    "contrast": _contrast,
    "saturation": _saturation,
    "hue": _hue,
}

"""Turn a slice into a picture, as radiologists hang it. Pure functions.

The patient's left is on the picture's right. The front is at the top of an axial slice, and on the
left of a sagittal one.
"""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from towerwatch.wire.cases import Palette
from towerwatch.wire.volumes import MOST_CLASSES

Pixels = NDArray[np.uint8]
Size = tuple[int, int]

_LONGEST_SIDE = 2048
# Okabe and Ito's, which colour-blind eyes tell apart, and then Tol's. None of them is a grey.
_OKABE_ITO = ("#56b4e9", "#e69f00", "#009e73", "#f0e442", "#cc79a7", "#0072b2", "#d55e00")
_TOL = ("#44aa99", "#aa4499", "#999933", "#882255", "#332288")

PALETTE = Palette(
    classes=["#000000", *islice(cycle(_OKABE_ITO + _TOL), MOST_CLASSES - 1)],
    missed="#648fff",
    extra="#dc267f",
    confused="#ffd23f",
)


def picture_size(
    shape: Sequence[int], spacing: Sequence[float], axis: int, longest: int | None
) -> Size:
    """Square pixels, as fine as the finer side of a voxel, unless that would be too large."""
    across, up = (other for other in range(3) if other != axis)
    width, height = shape[across] * spacing[across], shape[up] * spacing[up]
    limit = min(longest or _LONGEST_SIDE, _LONGEST_SIDE)
    pixel = max(min(spacing[across], spacing[up]), max(width, height) / limit)
    return max(1, round(width / pixel)), max(1, round(height / pixel))


def shades(values: NDArray[np.float32], black: float, white: float) -> Pixels:
    shares = (values.astype(np.float64) - black) / (white - black or 1.0)
    return np.array(np.rint(shares.clip(0, 1) * 255), np.uint8)


def scan(pixels: Pixels, size: Size) -> Image.Image:
    return _upright(pixels).resize(size, Image.Resampling.BILINEAR)


def mask(classes: Pixels, size: Size) -> Image.Image:
    return _coloured(classes, PALETTE.classes[: int(classes.max()) + 1], size)


def errors(truth: Pixels, predicted: Pixels, size: Size) -> Image.Image:
    kinds = np.select([truth == predicted, predicted == 0, truth == 0], [0, 1, 2], default=3)
    colours = [PALETTE.classes[0], PALETTE.missed, PALETTE.extra, PALETTE.confused]
    return _coloured(kinds.astype(np.uint8), colours, size)


def _coloured(numbers: Pixels, colours: Sequence[str], size: Size) -> Image.Image:
    picture = _upright(numbers).resize(size, Image.Resampling.NEAREST)
    picture.putpalette(b"".join(bytes.fromhex(colour[1:]) for colour in colours))
    picture.info["transparency"] = 0
    return picture


def _upright(pixels: Pixels) -> Image.Image:
    return Image.fromarray(np.ascontiguousarray(pixels.T[::-1, ::-1]))

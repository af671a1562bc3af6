"""Lay pictures out in a grid, for a person to look at."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_COLUMNS = 8
_TILE_SIDE = 128
_GAP = 4
_TINT = np.array([230, 159, 0])
_SHOWN_PERCENTILES = (0.5, 99.5)


def axial_slice(image: NDArray[np.float32], labels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Of a crop's first modality, where it has most foreground, which is tinted. From below."""
    areas = np.count_nonzero(labels, axis=(0, 1))
    z = areas.argmax() if areas.any() else len(areas) // 2
    values, marked = (plane[::-1, ::-1].T for plane in (image[:, :, z, 0], labels[:, :, z] > 0))
    low, high = np.percentile(values, _SHOWN_PERCENTILES)
    grey = ((values - low) / (high - low or 1)).clip(0, 1)[..., None] * 255
    return np.asarray(np.where(marked[..., None], (2 * grey + _TINT) / 3, grey), np.uint8)


def contact_sheet(pictures: NDArray[np.uint8]) -> Image.Image:
    """Tiny pictures are enlarged pixel by pixel, so that they look as the model gets them."""
    count, height, width, channels = pictures.shape
    longest = max(height, width)
    zoom = _TILE_SIDE // longest or _TILE_SIDE / longest
    tile = (max(1, round(width * zoom)), max(1, round(height * zoom)))
    across, down = tile[0] + _GAP, tile[1] + _GAP
    size = (min(count, _COLUMNS) * across - _GAP, math.ceil(count / _COLUMNS) * down - _GAP)
    sheet = Image.new("RGBA", size)
    resample = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BILINEAR
    for number, pixels in enumerate(pictures):
        picture = Image.fromarray(pixels[..., 0] if channels == 1 else pixels)
        row, column = divmod(number, _COLUMNS)
        sheet.paste(picture.resize(tile, resample), (column * across, row * down))
    return sheet

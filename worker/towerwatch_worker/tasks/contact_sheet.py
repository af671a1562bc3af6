"""Lay pictures out in a grid, for a person to look at."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_COLUMNS = 8
_TILE_SIDE = 128
_GAP = 4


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

"""From a stored picture to a model's input, and the card's account of the way from the file."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from towerwatch.spec.schema import ResolvedInput
from towerwatch.wire import card

_MODES: dict[int, Literal["L", "RGB"]] = {1: "L", 3: "RGB"}


def preprocess(stored: Image.Image, spec: ResolvedInput) -> NDArray[np.uint8]:
    height, width = spec.size
    picture = stored.convert(_MODES[spec.channels])
    picture = picture.resize((width, height), Image.Resampling.BILINEAR)
    return np.frombuffer(picture.tobytes(), np.uint8).reshape(height, width, spec.channels)


def describe_preprocessing(spec: ResolvedInput, max_side: int) -> list[card.Preprocessing]:
    """What the import did (see `pictures`), and then what `preprocess` does."""
    height, width = spec.size
    mode = _MODES[spec.channels]
    return [
        card.Upright(pillow="ImageOps.exif_transpose(picture)"),
        card.KeepHighBits(
            pillow="Only for grey of 12 or 16 bits: picture.convert('I')"
            ".point(lambda v: v / 2 ** (bits - 8)).convert('L'), less its info['transparency']"
        ),
        card.FlattenAlpha(
            background="white",
            pillow="Only if picture.has_transparency_data: Image.alpha_composite("
            "Image.new('RGBA', picture.size, 'white'), picture.convert('RGBA'))",
        ),
        # The import keeps one channel of a grey picture. Three equal ones give the same pixels.
        card.Convert(mode="RGB", pillow="picture.convert('RGB')"),
        card.Shrink(
            max_side=max_side,
            pillow=f"Only if (longest := max(picture.size)) > {max_side}: picture.resize("
            f"[max(1, (side * {max_side} + longest // 2) // longest) for side in picture.size], "
            "Image.Resampling.BICUBIC)",
        ),
        card.Convert(mode=mode, pillow=f"picture.convert('{mode}')"),
        card.Resize(
            height=height,
            width=width,
            pillow=f"picture.resize(({width}, {height}), Image.Resampling.BILINEAR)",
        ),
    ]

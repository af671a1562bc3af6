"""From a stored picture to a model's input, and the card's account of the way from the file."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from towerwatch.spec.parts import TEN_CROP_SHARE, Tta
from towerwatch.spec.schema import ResolvedInput
from towerwatch.wire import card

_MODES: dict[int, Literal["L", "RGB"]] = {1: "L", 3: "RGB"}


def preprocess(stored: Image.Image, spec: ResolvedInput) -> NDArray[np.uint8]:
    height, width = spec.size
    picture = stored.convert(_MODES[spec.channels])
    picture = picture.resize((width, height), Image.Resampling.BILINEAR)
    return np.frombuffer(picture.tobytes(), np.uint8).reshape(height, width, spec.channels)


def views(stored: Image.Image, spec: ResolvedInput, crop: float, tta: Tta) -> NDArray[np.uint8]:
    """What a model is shown of a picture that it is to judge. The plain central view is first."""
    if tta == "ten_crop" and crop == 1:
        crop = TEN_CROP_SHARE
    x, y = (int(side * (1 - crop) / 2) for side in stored.size)
    corners = [(x, y)]
    if tta == "ten_crop":
        corners += [(0, 0), (2 * x, 0), (0, 2 * y), (2 * x, 2 * y)]
    width, height = stored.width - 2 * x, stored.height - 2 * y
    crops = [
        stored.crop((left, top, left + width, top + height)) if x or y else stored
        for left, top in corners
    ]
    plain = np.stack([preprocess(picture, spec) for picture in crops])
    return plain if tta == "none" else np.concatenate([plain, plain[:, :, ::-1]])


def describe_preprocessing(
    spec: ResolvedInput, crop: float, max_side: int
) -> list[card.Preprocessing]:
    """What the import did (see `pictures`), and then what `views` does for the first view."""
    height, width = spec.size
    mode = _MODES[spec.channels]
    cropping = card.CenterCrop(
        share=crop,
        pillow=f"x, y = (int(side * (1 - {crop}) / 2) for side in picture.size); "
        "picture.crop((x, y, picture.width - x, picture.height - y))",
    )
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
        *([cropping] if crop < 1 else []),
        card.Convert(mode=mode, pillow=f"picture.convert('{mode}')"),
        card.Resize(
            height=height,
            width=width,
            pillow=f"picture.resize(({width}, {height}), Image.Resampling.BILINEAR)",
        ),
    ]

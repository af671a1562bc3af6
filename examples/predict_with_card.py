"""Classify pictures with a downloaded model, using only its card, Pillow and Keras.

    python predict_with_card.py model.keras card.json IMAGE...

Prints a line of JSON for each picture: {"file": ..., "class": ..., "probability": ...}.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, TiffImagePlugin

BATCH_SIZE = 64


def grey_bits(picture: Image.Image) -> int:
    if not picture.mode.startswith("I"):
        return 8
    if isinstance(picture, TiffImagePlugin.TiffImageFile):
        return int(picture.tag_v2[TiffImagePlugin.BITSPERSAMPLE][0])
    return 16


def apply(step: dict[str, Any], picture: Image.Image, bits: int) -> Image.Image:
    match step:
        case {"op": "exif_transpose"}:
            picture = ImageOps.exif_transpose(picture)
        case {"op": "keep_high_bits"}:
            if bits > 8:
                picture = picture.convert("I").point(lambda v: v / 2 ** (bits - 8)).convert("L")
                picture.info.pop("transparency", None)
        case {"op": "flatten_alpha", "background": background}:
            if picture.has_transparency_data:
                backdrop = Image.new("RGBA", picture.size, background)
                picture = Image.alpha_composite(backdrop, picture.convert("RGBA"))
        case {"op": "convert", "mode": mode}:
            picture = picture.convert(mode)
        case {"op": "shrink", "max_side": limit, "resample": resample}:
            if (longest := max(picture.size)) > limit:
                size = [max(1, (side * limit + longest // 2) // longest) for side in picture.size]
                picture = picture.resize(size, Image.Resampling[resample.upper()])
        case {"op": "resize", "width": width, "height": height, "resample": resample}:
            picture = picture.resize((width, height), Image.Resampling[resample.upper()])
        case _:
            raise SystemExit(f"The card has a step that this script does not know: {step['op']}")
    return picture


def prepare(file: str, card: dict[str, Any]) -> NDArray[Any]:
    with Image.open(file) as opened:
        picture: Image.Image = opened
        for step in card["preprocessing"]:
            picture = apply(step, picture, grey_bits(opened))
        return np.asarray(picture, card["input"]["dtype"]).reshape(card["input"]["shape"][1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("card", type=Path)
    parser.add_argument("images", nargs="+")
    arguments = parser.parse_args()

    model = keras.saving.load_model(arguments.model)
    card = json.loads(arguments.card.read_bytes())
    for start in range(0, len(arguments.images), BATCH_SIZE):
        files = arguments.images[start : start + BATCH_SIZE]
        outputs = model.predict_on_batch(np.stack([prepare(file, card) for file in files]))
        for file, probabilities in zip(files, outputs, strict=True):
            best = probabilities.argmax()
            answer = {"class": card["classes"][best], "probability": float(probabilities[best])}
            print(json.dumps({"file": file, **answer}))


if __name__ == "__main__":
    main()

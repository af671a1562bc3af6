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

Place = tuple[int, int]
"""How many of the central crop's margins lie left of a crop, and above it."""

CENTRE: Place = (1, 1)
CORNERS: list[Place] = [(0, 0), (2, 0), (0, 2), (2, 2)]
BATCH_SIZE = 64


def grey_bits(picture: Image.Image) -> int:
    if not picture.mode.startswith("I"):
        return 8
    if isinstance(picture, TiffImagePlugin.TiffImageFile):
        return int(picture.tag_v2[TiffImagePlugin.BITSPERSAMPLE][0])
    return 16


def eight_bit(picture: Image.Image, bits: int) -> Image.Image:
    if bits > 8:
        picture = picture.convert("I").point(lambda v: v / 2 ** (bits - 8)).convert("L")
        picture.info.pop("transparency", None)
    return picture


def apply(step: dict[str, Any], picture: Image.Image, bits: int, place: Place) -> Image.Image:
    match step:
        case {"op": "exif_transpose"}:
            picture = ImageOps.exif_transpose(picture)
        case {"op": "keep_high_bits"}:
            picture = eight_bit(picture, bits)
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
        case {"op": "center_crop", "share": share}:
            x, y = (int(side * (1 - share) / 2) for side in picture.size)
            left, top = x * place[0], y * place[1]
            right, bottom = left + picture.width - 2 * x, top + picture.height - 2 * y
            picture = picture.crop((left, top, right, bottom))
        case {"op": "resize", "width": width, "height": height, "resample": resample}:
            picture = picture.resize((width, height), Image.Resampling[resample.upper()])
        case _:
            raise SystemExit(f"The card has a step that this script does not know: {step['op']}")
    return picture


def prepare(file: str, card: dict[str, Any], place: Place = CENTRE) -> NDArray[Any]:
    with Image.open(file) as opened:
        picture: Image.Image = opened
        for step in card["preprocessing"]:
            picture = apply(step, picture, grey_bits(opened), place)
        return np.asarray(picture, card["input"]["dtype"]).reshape(card["input"]["shape"][1:])


def classify(model: keras.Model, files: list[str], card: dict[str, Any]) -> NDArray[Any]:
    """Probabilities, from the views that the card's scores were measured with."""
    places = [CENTRE, *CORNERS] if card["tta"] == "ten_crop" else [CENTRE]
    views = [np.stack([prepare(file, card, place) for file in files]) for place in places]
    if card["tta"] == "none":
        return np.asarray(model.predict_on_batch(views[0]))
    views += [view[:, :, ::-1] for view in views]
    outputs = np.array([model.predict_on_batch(view) for view in views], np.float64)
    means: NDArray[Any] = np.exp(np.log(outputs.clip(1e-45)).mean(axis=0))
    return np.asarray(means / means.sum(axis=1, keepdims=True))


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
        for file, probabilities in zip(files, classify(model, files, card), strict=True):
            best = probabilities.argmax()
            answer = {"class": card["classes"][best], "probability": float(probabilities[best])}
            print(json.dumps({"file": file, **answer}))


if __name__ == "__main__":
    main()

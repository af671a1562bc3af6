"""Segment a scan with a downloaded model, using only its card, nibabel, SciPy and Keras.

    python segment_with_card.py model.keras card.json SCAN... [--output mask.nii.gz]

Give a file for each of the card's `modalities`, or one 4D file with the `source_channels` of its
step `load`. Files whose names do not end in the modalities' go in the card's order.
"""

import argparse
import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import keras
import nibabel
import numpy as np
from nibabel import orientations
from numpy.typing import NDArray
from scipy import ndimage

Json = dict[str, Any]
Array = NDArray[Any]

MM_PER_UNIT = {"meter": 1000.0, "micron": 0.001}
ALL_FLIPS = [axes for count in range(4) for axes in combinations(range(3), count)]


def zoom(values: Array, shape: Sequence[int]) -> Array:
    factors = np.divide(shape, values.shape)
    return np.asarray(ndimage.zoom(values, factors, order=1, mode="nearest", grid_mode=True))


def normalize(values: Array, modality: Json) -> Array:
    known, method = np.isfinite(values), modality["normalization"]
    if method == "ct":
        return np.where(known, np.interp(values, modality["window"], (-1, 1)), -1)
    if method == "nonzero":
        known &= values != 0
    if method != "none" and known.any():
        counted = values[known].astype(np.float64)
        values = (values - counted.mean()) / (counted.std() or 1)
    return np.where(known, values, 0)


def in_order(files: list[Path], names: list[str]) -> list[Path]:
    endings = (re.compile(rf"(.*[-_. ])?{re.escape(name)}\.nii(\.gz)?", re.I) for name in names)
    named = [[file for file in files if ending.fullmatch(file.name)] for ending in endings]
    if len(files) == len(names) and all(len(own) == 1 for own in named):
        return [own[0] for own in named]
    if len(files) > 1:
        print(f"Taking the files in order as {', '.join(names)}.")
    return files


def load(files: list[Path], modalities: list[Json], source_channels: list[str]) -> list[Array]:
    """Each modality in canonical orientation, so that they agree however their files store them."""
    channels: list[Array] = []
    for file in files:
        values = nibabel.as_closest_canonical(nibabel.load(file)).get_fdata(dtype=np.float32)
        channels += list(np.moveaxis(values.reshape(*values.shape[:3], -1), -1, 0))
    places = [modality.get("source_channel") for modality in modalities]
    if len(files) == 1 and len(channels) == len(source_channels) and None not in places:
        channels = [channels[n] for n in places if n is not None]
    if len(channels) != len(modalities) or len({one.shape for one in channels}) > 1:
        names = ", ".join(modality["name"] for modality in modalities)
        raise SystemExit(f"The model reads {names}. Give each once, and all on one grid.")
    return channels


def starts(side: int, window: int, overlap: float) -> Iterator[int]:
    gaps = math.ceil((side - window) / max(1, int(window * (1 - overlap))))
    return (n * (side - window) // max(1, gaps) for n in range(gaps + 1))


def probabilities(model: keras.Model, image: Array, card: Json) -> Array:
    rules, shape = card["windows"], np.array(image.shape[:3])
    rounded = -(-shape // rules["multiple"]) * rules["multiple"]
    window = rounded.clip(rules["smallest"], rules["largest"])
    lacking = np.maximum(window - shape, 0)
    image = np.pad(image, [*zip(lacking // 2, lacking - lacking // 2, strict=True), (0, 0)])
    bells = (
        np.exp(-(((np.arange(n) - (n - 1) / 2) / (rules["sigma"] * n)) ** 2) / 2) for n in window
    )
    weights = np.einsum("x,y,z->xyz", *bells)[..., None]

    total = np.zeros((*image.shape[:3], card["output"]["shape"][-1]))
    weight = np.zeros((*image.shape[:3], 1))
    for corner in product(*map(starts, image.shape, window, [rules["overlap"]] * 3)):
        place = tuple(map(slice, corner, corner + window))
        for axes in ALL_FLIPS if card["tta"] == "flips" else [()]:
            output = model.predict_on_batch(np.flip(image[place], axes)[None])[0]
            total[place] += np.flip(output, axes) * weights
            weight[place] += weights
    return (total / weight)[tuple(map(slice, lacking // 2, lacking // 2 + shape))]


def segment(model: keras.Model, card: Json, files: list[Path]) -> Any:
    steps = {step["op"]: step for step in card["preprocessing"] + card["postprocessing"]}
    files = in_order(files, card["modalities"])
    source, modalities = nibabel.load(files[0]), steps["normalize"]["modalities"]
    channels = load(files, modalities, steps["load"]["source_channels"])

    orientation = orientations.io_orientation(source.affine)
    back = orientations.ornt_transform(orientations.axcodes2ornt("RAS"), orientation)
    if is_as_stored := steps["reorient"]["axes"] == "stored":
        channels = [orientations.apply_orientation(one, back) for one in channels]

    own_shape = channels[0].shape
    spacing = np.linalg.norm(source.affine[:3, :3], axis=0)[orientation[:, 0].argsort()]
    spacing *= MM_PER_UNIT.get(source.header.get_xyzt_units()[0], 1.0)
    spacing = np.array(steps["resample"]["source_spacing"] or spacing)
    sides = own_shape * spacing / steps["resample"]["spacing"]
    shape = [max(1, round(round(side, 2))) for side in sides.tolist()]
    image = np.stack([zoom(one, shape) for one in map(normalize, channels, modalities)], axis=-1)

    found = probabilities(model, image.astype(card["input"]["dtype"]), card)
    scores = [zoom(channel, own_shape) for channel in np.moveaxis(found, -1, 0)]
    if (threshold := steps["decide"]["threshold"]) is not None:
        scores.insert(0, np.full(own_shape, threshold))
    labels = np.array(card["label_values"], np.int32)[np.argmax(scores, axis=0)]

    if not is_as_stored:
        labels = orientations.apply_orientation(labels, back)
    mask = type(source)(labels, source.affine, source.header)
    mask.set_data_dtype(labels.dtype)
    return mask


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", type=Path)
    parser.add_argument("card", type=Path)
    parser.add_argument("scans", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, default="mask.nii.gz")
    arguments = parser.parse_args()

    card = json.loads(arguments.card.read_bytes())
    if card["task"] != "segmentation":
        raise SystemExit("This is a classifier's card. Use predict_with_card.py.")
    model = keras.saving.load_model(arguments.model)
    nibabel.save(segment(model, card, arguments.scans), arguments.output)


if __name__ == "__main__":
    main()

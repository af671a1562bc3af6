"""Write Fashion-MNIST as class folders of PNG files, ready for `towerwatch dataset add`.

    sudo apt-get install dataset-fashion-mnist
    python examples/fashion_mnist_to_folders.py fashion-mnist

The 60,000 training pictures go under train/, and the 10,000 test pictures under validation/.
Fashion-MNIST is by Zalando Research, under the MIT licence:
https://github.com/zalandoresearch/fashion-mnist
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

CLASSES = (
    "t-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "ankle-boot",
)
PREFIXES = {"train": "train", "validation": "t10k"}


def read_idx(file: Path) -> NDArray[np.uint8]:
    """An IDX file gives its rank in byte 3, then its sides as big-endian words, then its bytes."""
    data = gzip.decompress(file.read_bytes())
    rank = data[3]
    shape = np.frombuffer(data, ">u4", count=rank, offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * rank).reshape(shape)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("destination", type=Path)
    parser.add_argument(
        "--source",
        type=Path,
        default=Path("/usr/share/datasets/fashion-mnist"),
        help="the folder with the four .gz files (default: %(default)s)",
    )
    arguments = parser.parse_args()
    if not arguments.source.is_dir():
        parser.error(f"{arguments.source} is missing: install dataset-fashion-mnist")

    for split, prefix in PREFIXES.items():
        pictures = read_idx(arguments.source / f"{prefix}-images-idx3-ubyte.gz")
        labels = read_idx(arguments.source / f"{prefix}-labels-idx1-ubyte.gz")
        folder = arguments.destination / split
        for name in CLASSES:
            (folder / name).mkdir(parents=True, exist_ok=True)
        for number, (pixels, label) in enumerate(zip(pictures, labels, strict=True)):
            Image.fromarray(pixels).save(folder / CLASSES[label] / f"{number:05d}.png")
        print(f"Wrote {len(labels):,} pictures to {folder}")


if __name__ == "__main__":
    main()

"""Archives of real pictures, whole or spoiled on purpose."""

import io
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits

from examples.fashion_mnist_to_folders import CLASSES, PREFIXES, read_idx

FASHION = Path("/usr/share/datasets/fashion-mnist")


def digits(train=1400):
    """Each split's pixels and labels. The last 397 of a fixed shuffle are for validation."""
    loaded = load_digits()
    order = np.random.default_rng(0).permutation(len(loaded.target))
    pixels, labels = np.uint8(np.round(loaded.images * 255 / 16))[order], loaded.target[order]
    return {"train": (pixels[:train], labels[:train]), "validation": (pixels[1400:], labels[1400:])}


def fashion(train=10_000, validation=2000):
    """The first pictures of each of Fashion-MNIST's files, from Debian's package."""
    return {
        split: tuple(
            read_idx(FASHION / f"{PREFIXES[split]}-{part}-ubyte.gz")[:count]
            for part in ("images-idx3", "labels-idx1")
        )
        for split, count in {"train": train, "validation": validation}.items()
    }


def named_fashion():
    return {
        split: (pixels, [CLASSES[label] for label in labels])
        for split, (pixels, labels) in fashion().items()
    }


def flipped(splits, share, seed=0):
    """That share of the training labels become another at random. Also returns their numbers."""
    pixels, labels = splits["train"]
    random, labels, classes = np.random.default_rng(seed), labels.astype(int), labels.max() + 1
    chosen = random.choice(len(labels), round(share * len(labels)), replace=False)
    labels[chosen] = (labels[chosen] + random.integers(1, classes, len(chosen))) % classes
    return {**splits, "train": (pixels, labels)}, set(chosen.tolist())


def with_rare(splits, label, count):
    pixels, labels = splits["train"]
    kept = (labels != label) | (np.cumsum(labels == label) <= count)
    return {**splits, "train": (pixels[kept], labels[kept])}


def archive_of(splits):
    """A zip of `SPLIT/LABEL/NUMBER.png`."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as folders:
        for split, (pixels, labels) in splits.items():
            for number, (picture, label) in enumerate(zip(pixels, labels, strict=True)):
                with folders.open(f"{split}/{label}/{number}.png", "w") as file:
                    Image.fromarray(picture).save(file, "PNG")
    return archive.getvalue()


def number_of(example):
    return int(Path(example["source"]).stem)

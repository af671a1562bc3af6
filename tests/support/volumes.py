"""Made-up scans whose structures a small model can find, and data sets of them."""

import tempfile
from pathlib import Path

import numpy as np

from towerwatch.formats.dataset_index import DatasetIndex, IndexRow
from towerwatch.formats.shards import SHARD_HEADER
from towerwatch.formats.volumes import Case
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.protocol import DatasetFiles
from towerwatch.wire.volumes import Modality, VolumeFacts
from towerwatch_worker.volumes.preparation import prepare
from towerwatch_worker.volumes.resampling import resample_labels, resampled_shape

CLASSES = ["background", "bright", "dark"]


def phantom(seed, shape=(12, 14, 10), channels=1):
    """An image with channels last, and its mask: a bright and a dark box in noise."""
    random = np.random.default_rng(seed)
    mask = np.zeros(shape, np.uint8)
    for label in (1, 2):
        sides = np.maximum(np.array(shape) // 3, 1) + random.integers(2, size=3)
        corner = random.integers(np.array(shape) - sides + 1)
        mask[tuple(map(slice, corner, corner + sides))] = label
    image = np.array([100, 200, 20])[mask, None] + random.normal(0, 10, (*shape, channels))
    return image.astype(np.float32), mask


def volume_facts(train=8, validation=2, size=(12, 14, 10), channels=1):
    """The files' label 4 is class 2, as in BraTS."""
    splits = {"train": train, "validation": validation}
    return DatasetFacts(
        kind="volumes",
        layout="decathlon",
        classes=CLASSES,
        splits=splits,
        class_counts={split: [count] * len(CLASSES) for split, count in splits.items()},
        fingerprint="0" * 64,
        median_size=list(size),
        channels=channels,
        volumes=VolumeFacts(
            modalities=[
                Modality(name=f"t{n + 1}", normalization="zscore") for n in range(channels)
            ],
            spacing=[1, 1, 1],
            label_values=[[0], [1], [4]],
            voxel_counts=[900, 60, 40],
        ),
    )


def case_of(image, mask, spacing=(1, 1, 1)):
    shape = resampled_shape(mask.shape, spacing, (1, 1, 1))
    modality = Modality(name="t1", normalization="zscore")
    channels = (prepare(channel, modality, shape) for channel in np.moveaxis(image, -1, 0))
    return Case.of(channels, resample_labels(mask, shape), mask, spacing)


def store_cases(put, cases, train):
    """`put` stores bytes and returns their reference. The first `train` cases are for training."""
    rows, shards = [], []
    for n, case in enumerate(cases):
        record, split = case.encode(), "train" if n < train else "validation"
        rows.append(IndexRow(f"case_{n}", split, 0, n, len(SHARD_HEADER), len(record), content=n))
        shards.append(put(SHARD_HEADER + record))
    with tempfile.TemporaryDirectory() as folder:
        DatasetIndex.of(rows).write(Path(folder, "index"))
        index = put(Path(folder, "index").read_bytes())
    first = cases[0]
    facts = volume_facts(train, len(cases) - train, first.labels.shape, len(first.channels))
    return DatasetFiles(facts=facts, index=index, shards=shards)

"""Build a data set's files, and a training job on them, with no importer and no server."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from towerwatch.formats.dataset_index import DatasetIndex, IndexRow
from towerwatch.formats.shards import SHARD_HEADER, encode_record
from towerwatch.spec.resolve import resolve
from towerwatch.spec.schema import RunSpec
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.protocol import DatasetFiles, ResumePoint, TrainJob


def noisy_patterns(count, classes, side=8, seed=0):
    """Grey pictures, each its class's pattern under noise. The first pixel is the index."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    patterns = random.uniform(64, 192, (classes, side, side))
    pixels = (patterns[labels] + random.normal(0, 40, (count, side, side))).clip(0, 255)
    pixels[:, 0, 0] = np.arange(count) % 256
    return pixels.astype(np.uint8), labels


def store(bench, pixels, labels, train, per_shard=16):
    """The first `train` pictures are for training, and the rest for validation."""
    rows, shards = [], []
    for start in range(0, len(pixels), per_shard):
        shard = bytearray(SHARD_HEADER)
        for n in range(start, min(start + per_shard, len(pixels))):
            record = encode_record(Image.fromarray(pixels[n]))
            split = "train" if n < train else "validation"
            place = len(shards), len(shard), len(record)
            rows.append(IndexRow(f"{n}.png", split, int(labels[n]), *place, content=n))
            shard += record
        shards.append(bench.put(bytes(shard)))
    with tempfile.TemporaryDirectory() as folder:
        DatasetIndex.of(rows).write(Path(folder, "index"))
        index = bench.put(Path(folder, "index").read_bytes())

    classes = int(labels.max()) + 1
    parts = {"train": labels[:train], "validation": labels[train:]}
    facts = DatasetFacts(
        classes=[f"class{label}" for label in range(classes)],
        splits={split: len(part) for split, part in parts.items()},
        class_counts={
            split: np.bincount(part, minlength=classes).tolist() for split, part in parts.items()
        },
        fingerprint=index.sha256,
        median_size=list(pixels.shape[1:3]),
        channels=1 if pixels.ndim == 3 else 3,
        max_side=512,
    )
    return DatasetFiles(facts=facts, index=index, shards=shards)


def facts_of(train=100, classes=3, size=(8, 8), channels=1):
    """Of a data set that has no files."""
    return DatasetFacts(
        classes=[f"class{label}" for label in range(classes)],
        splits={"train": train, "validation": classes},
        class_counts={},
        fingerprint="0" * 64,
        median_size=list(size),
        channels=channels,
        max_side=512,
    )


def resolved(facts, *, start=None, **spec):
    draft = RunSpec.model_validate({"dataset": "synthetic@1", **spec})
    return resolve(draft, facts, gpus_registered=False, start=start)


def train_job(dataset, *, run="a" * 32, start=None, **spec):
    spec = resolved(dataset.facts, start=start, **spec)
    return TrainJob(run=run, name="trial", spec=spec, dataset=dataset, resume=None)


def resumed(job, child, checkpoint):
    """`job`, going on from a checkpoint that `child` wrote."""
    (started,) = child.reports("started")
    point = ResumePoint(state=checkpoint.state, environment=started.environment)
    return job.model_copy(update={"resume": point})

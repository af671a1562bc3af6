"""Describe a finished data set, for the server and for the log."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from towerwatch.wire.datasets import SPLITS, DatasetFacts, DatasetProblem
from towerwatch_worker.importers.examples import LabelledPicture, Labelling


def facts_of(
    examples: Sequence[LabelledPicture], labelling: Labelling, max_side: int
) -> DatasetFacts:
    classes = labelling.classes
    sizes = Counter(example.split for example in examples)
    counts = Counter((example.split, example.label) for example in examples)
    splits = [split for split in SPLITS if sizes[split]]
    pixels = [example.picture.pixels for example in examples]
    return DatasetFacts(
        layout=labelling.layout,
        classes=classes,
        splits={split: sizes[split] for split in splits},
        class_counts={split: [counts[split, label] for label in classes] for split in splits},
        fingerprint=_fingerprint(examples),
        median_size=[median_low(p.height for p in pixels), median_low(p.width for p in pixels)],
        channels=1 if all(p.grey for p in pixels) else 3,
        max_side=max_side,
    )


def summary(facts: DatasetFacts, problems: Sequence[DatasetProblem]) -> str:
    splits = ", ".join(f"{count:,} {split}" for split, count in facts.splits.items())
    train = facts.class_counts["train"]
    kinds = sorted(Counter(problem.kind for problem in problems).items())
    return (
        f"Imported {sum(facts.splits.values()):,} {'grey' if facts.channels == 1 else 'colour'} "
        f"pictures in {len(facts.classes):,} classes: {splits}.\n"
        f"Training pictures per class: {min(train):,} to {max(train):,}.\n"
        f"Problems: {', '.join(f'{count:,} {kind}' for kind, count in kinds) or 'none'}."
    )


def _fingerprint(examples: Sequence[LabelledPicture]) -> str:
    """Of pixels and not of records, so that a new PNG encoder does not change it."""
    fingerprint = hashlib.sha256()
    for split, label, digest in sorted(
        (e.split, e.label, e.picture.pixels.digest) for e in examples
    ):
        fingerprint.update(json.dumps([split, label]).encode() + digest)
    return fingerprint.hexdigest()

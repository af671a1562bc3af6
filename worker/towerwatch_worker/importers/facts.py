"""Describe a finished data set, for the server and for the log."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from functools import cache
from statistics import median_low

from towerwatch.wire.datasets import SPLITS, DatasetFacts, DatasetProblem
from towerwatch_worker.importers.examples import Examples, Labelling


def facts_of(labelling: Labelling, max_side: int) -> DatasetFacts:
    examples, classes = labelling.examples, labelling.classes
    query, table = examples.ledger.execute, examples.table
    counts = Counter(query(f"SELECT split, label FROM {table}"))
    by_split = {split: [counts[split, label] for label in classes] for split in SPLITS}
    class_counts = {split: sizes for split, sizes in by_split.items() if any(sizes)}
    (grey,) = query(f"SELECT min(grey) FROM {table}").fetchone()
    return DatasetFacts(
        layout=labelling.layout,
        classes=classes,
        splits={split: sum(sizes) for split, sizes in class_counts.items()},
        class_counts=class_counts,
        fingerprint=_fingerprint(examples),
        median_size=[_median(examples, "height"), _median(examples, "width")],
        channels=1 if grey else 3,
        max_side=max_side,
    )


def summary(facts: DatasetFacts, problems: Iterable[DatasetProblem]) -> str:
    splits = ", ".join(f"{count:,} {split}" for split, count in facts.splits.items())
    train = facts.class_counts["train"]
    return (
        f"Imported {sum(facts.splits.values()):,} {'grey' if facts.channels == 1 else 'colour'} "
        f"pictures in {len(facts.classes):,} classes: {splits}.\n"
        f"Training pictures per class: {min(train):,} to {max(train):,}.\n"
        f"{tally(problems)}"
    )


def tally(problems: Iterable[DatasetProblem]) -> str:
    kinds = sorted(Counter(problem.kind for problem in problems).items())
    return f"Problems: {', '.join(f'{count:,} {kind}' for kind, count in kinds) or 'none'}."


def _median(examples: Examples, column: str) -> int:
    query = f"SELECT {column}, count(*) FROM {examples.table} GROUP BY {column}"
    counts: dict[int, int] = dict(examples.ledger.execute(query))
    return median_low(Counter(counts).elements())


def _fingerprint(examples: Examples) -> str:
    """Of pixels and not of records, so that a new PNG encoder does not change it."""
    fingerprint = hashlib.sha256()
    heading = cache(lambda split, label: json.dumps([split, label]).encode())
    query = f"SELECT split, label, digest FROM {examples.table} ORDER BY split, label, digest"
    for split, label, digest in examples.ledger.execute(query):
        fingerprint.update(heading(split, label) + digest)
    return fingerprint.hexdigest()

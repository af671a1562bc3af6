"""What would make a data set's scores mislead. The examples stay; their owner decides."""

import re
from collections.abc import Iterator, Sequence

from towerwatch.wire.datasets import SPLITS, DatasetProblem, Split
from towerwatch_worker.importers.examples import Examples

_WITHOUT: dict[Split, str] = {
    "train": "The class has no training pictures, so a model cannot learn it.",
    "validation": "The class has no validation pictures, so no score covers it.",
}
_NO_VALUE = ("na", "n/a", "nan", "null", "-", "?")


def doubtful_labels(examples: Examples) -> Iterator[DatasetProblem]:
    """Typed labels stay as they are, since `a` and `A`, or `1` and `01`, can be two classes."""
    firsts: dict[str, str] = {}
    for label in examples.classes():
        plain = " ".join(label.casefold().split())
        number = re.fullmatch(r"0*(\d+)([.,]0+)?", plain)
        first = firsts.setdefault(number[1] if number else plain, label)
        if first != label or plain in _NO_VALUE:
            other = f"another spelling of {first!r}" if first != label else "a missing value"
            message = f"It is read as a class of its own, but may be {other}."
            yield DatasetProblem(file=label, kind="doubtful_label", message=message)


def duplicates(examples: Examples, noun: str = "picture") -> Iterator[DatasetProblem]:
    """Each copy of a picture that has another split or another label than the first."""
    examples.ledger.create_function("place_of", 1, SPLITS.index)
    copies = examples.ledger.execute(f"""
        SELECT source, split, label, first_value(source) OVER copies,
            first_value(split) OVER copies, first_value(label) OVER copies
        FROM {examples.table}
        WHERE digest IN (SELECT digest FROM {examples.table} GROUP BY digest HAVING count(*) > 1)
        WINDOW copies AS (PARTITION BY digest ORDER BY place_of(split), source)
        ORDER BY place_of(split), source
    """)
    for source, split, label, first, first_split, first_label in copies:
        if split != first_split:
            yield DatasetProblem(
                file=source,
                kind="duplicate_across_splits",
                message=f"It is in {split}, and the same {noun} is in {first_split} as {first}.",
            )
        if label != first_label:
            yield DatasetProblem(
                file=source,
                kind="conflicting_labels",
                message=f"It is labelled {label!r}, and the same picture is labelled "
                f"{first_label!r} as {first}.",
            )


def missing_classes(examples: Examples, classes: Sequence[str]) -> Iterator[DatasetProblem]:
    present = {(label, split) for split in _WITHOUT for label in examples.classes(split)}
    for label in classes:
        for split, message in _WITHOUT.items():
            if (label, split) not in present:
                yield DatasetProblem(file=label, kind="missing_class", message=message)

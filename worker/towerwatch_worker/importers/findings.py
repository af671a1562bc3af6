"""What would make a data set's scores mislead. The examples stay; their owner decides."""

import re
from collections.abc import Iterator, Sequence

from towerwatch.wire.datasets import SPLITS, DatasetProblem, Split
from towerwatch_worker.importers.examples import LabelledPicture, classes_of

_WITHOUT: dict[Split, str] = {
    "train": "The class has no training pictures, so a model cannot learn it.",
    "validation": "The class has no validation pictures, so no score covers it.",
}
_NO_VALUE = ("na", "n/a", "nan", "null", "-", "?")


def doubtful_labels(examples: Sequence[LabelledPicture]) -> Iterator[DatasetProblem]:
    """Typed labels stay as they are, since `a` and `A`, or `1` and `01`, can be two classes."""
    firsts: dict[str, str] = {}
    for label in classes_of(examples):
        plain = " ".join(label.casefold().split())
        number = re.fullmatch(r"0*(\d+)([.,]0+)?", plain)
        first = firsts.setdefault(number[1] if number else plain, label)
        if first != label or plain in _NO_VALUE:
            other = f"another spelling of {first!r}" if first != label else "a missing value"
            message = f"It is read as a class of its own, but may be {other}."
            yield DatasetProblem(file=label, kind="doubtful_label", message=message)


def duplicates(examples: Sequence[LabelledPicture]) -> Iterator[DatasetProblem]:
    """Each copy of a picture that has another split or another label than the first."""
    firsts: dict[bytes, LabelledPicture] = {}
    for copy in sorted(examples, key=lambda example: (SPLITS.index(example.split), example.source)):
        first = firsts.setdefault(copy.picture.pixels.digest, copy)
        if copy.split != first.split:
            yield DatasetProblem(
                file=copy.source,
                kind="duplicate_across_splits",
                message=f"It is in {copy.split}, and the same picture is in {first.split} as "
                f"{first.source}.",
            )
        if copy.label != first.label:
            yield DatasetProblem(
                file=copy.source,
                kind="conflicting_labels",
                message=f"It is labelled {copy.label!r}, and the same picture is labelled "
                f"{first.label!r} as {first.source}.",
            )


def missing_classes(
    examples: Sequence[LabelledPicture], classes: Sequence[str]
) -> Iterator[DatasetProblem]:
    present = {(example.label, example.split) for example in examples}
    for label in classes:
        for split, message in _WITHOUT.items():
            if (label, split) not in present:
                yield DatasetProblem(file=label, kind="missing_class", message=message)

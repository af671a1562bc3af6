"""What would make a data set's scores mislead. The examples stay; their owner decides."""

from collections.abc import Iterator, Sequence

from towerwatch.wire.datasets import SPLITS, DatasetProblem, Split
from towerwatch_worker.importers.examples import LabelledPicture, classes_of

_WITHOUT: dict[Split, str] = {
    "train": "The class has no training pictures, so a model cannot learn it.",
    "validation": "The class has no validation pictures, so no score covers it.",
}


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


def missing_classes(examples: Sequence[LabelledPicture]) -> Iterator[DatasetProblem]:
    present = {(example.label, example.split) for example in examples}
    for label in classes_of(examples):
        for split, message in _WITHOUT.items():
            if (label, split) not in present:
                yield DatasetProblem(file=label, kind="missing_class", message=message)

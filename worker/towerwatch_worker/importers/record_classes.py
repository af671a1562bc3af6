"""Name the classes of records, in the order of their numbers, which a model's outputs keep."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from towerwatch.wire.datasets import DatasetProblem
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import some_of
from towerwatch_worker.importers.members import Rejection

ClassNames = dict[int | str | None, str]
"""Each label's class, in class order."""
Labels = Collection[tuple[int | str, str | None]]
"""Each label, with each class name that is written beside it."""


def name_classes(
    labels: Labels, given: Sequence[str] | None
) -> tuple[ClassNames, list[DatasetProblem]]:
    numbers = sorted({label for label, _ in labels if isinstance(label, int)})
    words = sorted({label for label, _ in labels if isinstance(label, str)})
    if numbers and words:
        raise JobError(
            f"Some records are labelled with numbers, such as {numbers[0]}, and others with text, "
            f"such as {words[0]!r}. Write them all in one way."
        )
    if not numbers:
        if given and (unknown := set(words) - set(given)):
            raise JobError(f"The records have labels that classes lacks: {some_of(unknown)}.")
        return {word: word for word in given or words}, []
    return (_as_given(numbers, given), []) if given else _as_written(numbers, labels)


def _as_given(numbers: list[int], given: Sequence[str]) -> ClassNames:
    # ImageNet's records count from 1, keeping 0 for a background class that has no pictures.
    first = 1 if numbers[0] > 0 and numbers[-1] == len(given) else 0
    if numbers[-1] >= first + len(given):
        raise JobError(
            f"The records' labels run from {numbers[0]} to {numbers[-1]}, and classes has "
            f"{len(given)} names. Give one for each number, in order."
        )
    return dict(enumerate(given, start=first))


def _as_written(numbers: list[int], labels: Labels) -> tuple[ClassNames, list[DatasetProblem]]:
    texts: dict[int | str | None, set[str]] = defaultdict(set)
    for label, class_name in labels:
        if class_name:
            texts[label].add(class_name)
    problems = [
        Rejection(
            "doubtful_label",
            f"The records call this label {some_of(map(repr, texts[number]))}, so it goes by its "
            "number. Set classes to name it.",
        ).of(str(number))
        for number in numbers
        if len(texts[number]) > 1
    ]
    names = {n: min(texts[n]) if len(texts[n]) == 1 else str(n) for n in numbers}
    # The numbers tell classes apart: ImageNet has a bird and a machine called `crane`.
    uses = Counter(names.values())
    return {n: name if uses[name] == 1 else f"{name} ({n})" for n, name in names.items()}, problems

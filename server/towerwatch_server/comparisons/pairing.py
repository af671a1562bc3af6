"""Match each of A's examples with the same one of B's, or say why that cannot be done."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.wire.comparisons import ComparedSide, Declined
from towerwatch.wording import first_few
from towerwatch_server.comparisons.results import Results
from towerwatch_server.comparisons.sides import Scoring

_ADVICE = "evaluate both on one data set and split, and compare the evaluations"
_ODD = np.uint64(0x9E3779B97F4A7C15)
"""Spreads a class's number over 64 bits."""


@dataclass(frozen=True)
class Scored:
    view: ComparedSide
    results: Results
    index: DatasetIndex | None

    def subjects(self, rows: NDArray[np.intp]) -> NDArray[np.uint64]:
        if self.index is None:
            return np.zeros(len(rows), np.uint64)
        return self.index.subjects.take(self.results.indices[rows])

    def __str__(self) -> str:
        return f"the {self.view.split} split of {self.view.dataset}"


@dataclass(frozen=True)
class Pairs:
    """The rows of A's results and of B's that show the same example."""

    a: NDArray[np.intp]
    b: NDArray[np.intp]


def unlike_models(a: Scoring, b: Scoring) -> Declined | None:
    if a.has_cases != b.has_cases:
        tasks = ["segments volumes" if one.has_cases else "classifies pictures" for one in (a, b)]
        return Declined(reason="tasks_differ", message=f"A {tasks[0]} and B {tasks[1]}.")
    # As in an evaluation, classes go by name, and a volume's first is background whatever its name.
    own, other = (set(one.classes[one.has_cases :]) for one in (a, b))
    if own == other:
        return None
    extras = (("A", own - other), ("B", other - own))
    parts = [
        f"only {letter} has {first_few(map(repr, sorted(names)), 3)}"
        for letter, names in extras
        if names
    ]
    return Declined(reason="classes_differ", message=f"The classes differ: {', and '.join(parts)}.")


def pair(a: Scored, b: Scored) -> Pairs | Declined:
    """Within a split by index. Across versions by content and label, whatever the names."""
    if (a.view.dataset, a.view.split) == (b.view.dataset, b.view.split):
        keys = [a.results.indices, b.results.indices]
    else:
        keys = []
        for letter, side in (("A", a), ("B", b)):
            if side.index is None:
                return _unknown(letter, side)
            keys.append(side.index.contents[side.results.indices] ^ _label_keys(side.results))
    if np.array_equal(keys[0], keys[1]):
        return Pairs(*[np.arange(len(keys[0]))] * 2)
    orders = [np.argsort(own) for own in keys]
    own, other = (one[order] for one, order in zip(keys, orders, strict=True))
    if np.array_equal(own, other):
        return Pairs(*orders)
    message = (
        f"They were scored on different examples ({a} has {len(own):,}, {b} has {len(other):,}, "
        f"and {_shared(own, other):,} have the same content and labels in both), so {_ADVICE}."
    )
    return Declined(reason="examples_differ", message=message)


def subjects(a: Scored, b: Scored, pairs: Pairs) -> NDArray[np.intp]:
    """Each pair's subject, numbered from 0. Where two imports disagree, the coarser counts."""
    own, other = a.subjects(pairs.a), b.subjects(pairs.b)
    choices = [own] if np.array_equal(own, other) else [own, other]
    return min(map(_numbered, choices), key=np.max)


def _numbered(subjects: NDArray[np.uint64]) -> NDArray[np.intp]:
    numbers, known = np.empty(len(subjects), np.intp), subjects != 0
    names, numbers[known] = np.unique(subjects[known], return_inverse=True)
    numbers[~known] = len(names) + np.arange(np.count_nonzero(~known))
    return numbers


def _label_keys(results: Results) -> NDArray[np.uint64]:
    """Equal for equal names, in whichever order the model has them. A mask is part of content."""
    if results.labels is None:
        return np.zeros(len(results.indices), np.uint64)
    ranks = {name: rank for rank, name in enumerate(sorted(results.classes))}
    keys: NDArray[np.uint64] = np.array([ranks[n] for n in results.classes], np.uint64) * _ODD
    return keys.take(results.labels)


def _shared(own: NDArray[Any], other: NDArray[Any]) -> int:
    """Of two sorted arrays. A key's nth copy is shared if the other has n copies too."""
    copy = np.arange(len(own)) - np.searchsorted(own, own)
    places = np.searchsorted(other, own) + copy
    within = places < len(other)
    return int(np.count_nonzero(other[places[within]] == own[within]))


def _unknown(letter: str, side: Scored) -> Declined:
    message = (
        f"{letter}'s data set, {side.view.dataset}, has been deleted, and nothing shows that its "
        f"examples are the other's, so {_ADVICE}."
    )
    return Declined(reason="examples_unknown", message=message)

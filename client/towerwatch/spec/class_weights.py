"""Turn `loss.class_weights`, however it was given, into a number for each class."""

import difflib
from typing import NoReturn

from towerwatch.spec.drafts import refuse
from towerwatch.spec.parts import Loss
from towerwatch.wire.datasets import DatasetFacts


def class_weights(loss: Loss, facts: DatasetFacts) -> list[float] | None:
    match loss.class_weights:
        case None:
            return None
        case list(weights):
            if len(weights) != len(facts.classes):
                _refuse(f"there are {len(facts.classes)} classes, and {len(weights)} weights")
        case dict(by_name):
            for name in sorted(by_name.keys() - set(facts.classes)):
                near = difflib.get_close_matches(name, facts.classes, n=3, cutoff=0)
                _refuse(f"the data set has no class {name!r}. The nearest: {', '.join(near)}")
            weights = [by_name.get(name, 1.0) for name in facts.classes]
        case _:
            counts = facts.volumes.voxel_counts if facts.volumes else facts.class_counts["train"]
            weights = _balanced(counts)
    if not any(weights):
        _refuse("with every weight at 0, nothing would be learned")
    return weights


def _balanced(counts: list[int]) -> list[float]:
    """Every class that has examples weighs the same in all, and the mean example weighs 1."""
    present = sum(count > 0 for count in counts)
    return [sum(counts) / (present * count) if count else 1.0 for count in counts]


def _refuse(message: str) -> NoReturn:
    refuse("loss.class_weights", message)

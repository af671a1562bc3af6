"""Whether a model can be scored on a data set, and what to bear in mind if so. Pure functions."""

from collections.abc import Sequence

from towerwatch.wire.datasets import DatasetFacts, Split
from towerwatch_server.errors import InvalidError, did_you_mean

_MOST_NAMED = 8


def choose_split(facts: DatasetFacts, name: str, asked: Split | None) -> Split:
    present = [split for split, count in facts.splits.items() if count]
    if asked is not None and asked not in present:
        raise InvalidError.field("split", f"{name} has no {asked} split, only {', '.join(present)}")
    return asked or ("test" if "test" in present else "validation")


def require_known_classes(
    trained: DatasetFacts, facts: DatasetFacts, name: str, split: Split
) -> None:
    known = set(trained.classes)
    if unknown := [one for one in _classes_in(facts, split) if one not in known]:
        raise InvalidError.field(
            "dataset",
            f"the {split} split of {name} has classes that the model cannot predict: "
            f"{_some_of(unknown)}. Classes are matched by name, and the model has "
            f"{_some_of(trained.classes)}.{did_you_mean(unknown[0], trained.classes)}",
        )


def warnings(trained: DatasetFacts, facts: DatasetFacts, split: Split) -> list[str]:
    found, present = [], set(_classes_in(facts, split))
    if absent := [one for one in trained.classes if one not in present]:
        found.append(f"The split has no example of {_some_of(absent)}.")
    if facts.max_side and trained.max_side and facts.max_side != trained.max_side:
        fate = "more than in training" if facts.max_side < trained.max_side else "in two steps"
        found.append(
            f"The data set was imported with a max_side of {facts.max_side}, and the run's with "
            f"{trained.max_side}. Any picture that was larger than {facts.max_side} pixels has "
            f"been shrunk {fate}."
        )
    return found


def _classes_in(facts: DatasetFacts, split: Split) -> list[str]:
    counts = zip(facts.classes, facts.class_counts[split], strict=True)
    return [name for name, count in counts if count]


def _some_of(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(map(repr, names[:_MOST_NAMED])) + f" and {rest} more" * (rest > 0)

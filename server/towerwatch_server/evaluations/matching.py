"""Whether a model can be scored on a data set, and what to bear in mind if so. Pure functions."""

from collections.abc import Sequence

from towerwatch.wire.datasets import DatasetFacts, Split
from towerwatch.wording import first_few
from towerwatch_server.errors import InvalidError, did_you_mean
from towerwatch_server.evaluations import preparation

_MOST_NAMED = 8


def choose_split(facts: DatasetFacts, name: str, asked: Split | None) -> Split:
    present = [split for split, count in facts.splits.items() if count]
    if asked is not None and asked not in present:
        raise InvalidError.field("split", f"{name} has no {asked} split, only {', '.join(present)}")
    return asked or ("test" if "test" in present else "validation")


def require_same_input(trained: DatasetFacts, facts: DatasetFacts, name: str) -> None:
    if facts.kind != trained.kind:
        message = f"the model was trained on {trained.kind}, and {name} has {facts.kind}"
        raise InvalidError.field("dataset", message)
    if trained.volumes and facts.volumes:
        preparation.require_same(trained.volumes, facts.volumes, name)


def require_known_classes(
    trained: DatasetFacts, facts: DatasetFacts, name: str, split: Split
) -> None:
    known = _named(trained)
    if unknown := [one for one in _classes_in(facts, split) if one not in known]:
        raise InvalidError.field(
            "dataset",
            f"the {split} split of {name} has classes that the model cannot predict: "
            f"{_some_of(unknown)}. Classes are matched by name, and the model has "
            f"{_some_of(list(known))}.{did_you_mean(unknown[0], known)}",
        )


def warnings(trained: DatasetFacts, facts: DatasetFacts, split: Split) -> list[str]:
    found, present = [], set(_classes_in(facts, split))
    if absent := [one for one in _named(trained) if one not in present]:
        found.append(f"The split has no example of {_some_of(absent)}.")
    if facts.max_side and trained.max_side and facts.max_side != trained.max_side:
        fate = "more than in training" if facts.max_side < trained.max_side else "in two steps"
        found.append(
            f"The data set was imported with a max_side of {facts.max_side}, and the run's with "
            f"{trained.max_side}. Any picture that was larger than {facts.max_side} pixels has "
            f"been shrunk {fate}."
        )
    if trained.volumes and facts.volumes:
        found += preparation.warnings(trained.volumes, facts.volumes)
    return found


def _classes_in(facts: DatasetFacts, split: Split) -> list[str]:
    return [name for name, number in _named(facts).items() if facts.class_counts[split][number]]


def _named(facts: DatasetFacts) -> dict[str, int]:
    """The classes that are matched by name. A volume's first is background, whatever its name."""
    first = 1 if facts.kind == "volumes" else 0
    return {name: number for number, name in enumerate(facts.classes[first:], first)}


def _some_of(names: Sequence[str]) -> str:
    return first_few(map(repr, names), _MOST_NAMED)

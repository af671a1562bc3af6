"""Hold out part of each class for validation, by name, so that examples keep their side."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import LabelledPicture, draw, some_of


def with_validation(examples: Sequence[LabelledPicture], fraction: float) -> list[LabelledPicture]:
    """Move some training examples to validation, unless there is a validation split already."""
    if any(example.split == "validation" for example in examples):
        return list(examples)
    classes: dict[str, list[LabelledPicture]] = defaultdict(list)
    first_names: dict[bytes, str] = {}
    for example in sorted(examples, key=lambda example: example.key):
        if example.split == "train":
            classes[example.label].append(example)
            first_names.setdefault(example.picture.pixels.digest, example.key)
    _require_two_each(classes)

    held_out: set[str] = set()
    for members in classes.values():
        # Copies of a picture go by one name, or validation would score what training has seen.
        names = {m.source: first_names[m.picture.pixels.digest] for m in members}
        if len(set(names.values())) == 1:
            names = {member.source: member.source for member in members}
        chosen = choose_held_out(set(names.values()), fraction)
        held_out.update(source for source, name in names.items() if name in chosen)
    return [replace(e, split="validation") if e.source in held_out else e for e in examples]


def choose_held_out(names: set[str], fraction: float) -> set[str]:
    """Of two or more names, those whose draw is below `fraction`, and never none or all.

    Taking an exact share would move some names across whenever others are added. So chance is
    overruled only where it gives a small class less than half or more than twice its share.
    """
    draws = sorted((draw("split", name), name) for name in names)
    share = fraction * len(draws)
    fewest = max(1, math.floor(share / 2))
    most = min(len(draws) - 1, math.ceil(share * 2))
    by_chance = sum(value < fraction for value, _ in draws)
    return {name for _, name in draws[: min(max(by_chance, fewest), most)]}


def _require_two_each(classes: dict[str, list[LabelledPicture]]) -> None:
    alone = [repr(label) for label, members in classes.items() if len(members) < 2]
    if alone:
        raise JobError(
            "Every class needs at least 2 readable pictures, one to train on and one to validate "
            f"with, but there is only one in {some_of(alone, most=20)}. Add pictures, remove the "
            "class, or bring train and validation folders of your own."
        )

"""What any layout produces, and all that the later stages know of the user's files."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from towerwatch.wire.datasets import DatasetProblem, Layout, Split
from towerwatch_worker.importers.spool import Spooled


@dataclass(frozen=True, slots=True)
class LabelledPicture:
    source: str
    key: str
    """The source without its split folder, which may come or go from one version to the next."""
    label: str
    split: Split
    picture: Spooled


@dataclass(frozen=True)
class Labelling:
    layout: Layout
    examples: list[LabelledPicture]
    problems: list[DatasetProblem]
    order: list[str] | None = None
    """The classes, where the files number them. Some may have no example."""

    @property
    def classes(self) -> list[str]:
        return self.order or classes_of(self.examples)

    @property
    def is_trainable(self) -> bool:
        return len({example.label for example in self.examples if example.split == "train"}) > 1


def classes_of(examples: Iterable[LabelledPicture]) -> list[str]:
    """By code point, as in Keras and torchvision."""
    return sorted({example.label for example in examples})


def draw(purpose: str, name: str) -> float:
    """A number in [0, 1) that looks random and depends on nothing but the arguments.

    Changing it moves the examples of every existing data set between train and validation.
    """
    digest = hashlib.sha256(f"{purpose}:{name}".encode()).digest()
    return int.from_bytes(digest[:6], "big") / 2**48


def some_of(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    ordered = sorted(names)
    rest = f" and {len(ordered) - most:,} more" if len(ordered) > most else ""
    return ", ".join(ordered[:most]) + rest

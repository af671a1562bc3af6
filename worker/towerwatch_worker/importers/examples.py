"""What any layout produces, and all that the later stages know of the user's files."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from towerwatch.wire.datasets import Layout, Split
from towerwatch.wording import first_few
from towerwatch_worker.importers.ledger import Ledger
from towerwatch_worker.importers.problems import ProblemList
from towerwatch_worker.importers.spool import Spooled


@dataclass(frozen=True, slots=True)
class LabelledPicture:
    source: str
    key: str
    """The source without its split folder, which may come or go from one version to the next."""
    label: str
    split: Split
    picture: Spooled


class Examples:
    """A table of the ledger, which the later stages query."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.table = ledger.new_table(
            "source, key, label, split, digest, height, width, grey, start, length, truth, subject"
        )
        self._count = 0

    def append(self, example: LabelledPicture) -> None:
        picture = example.picture
        names = (example.source, example.key, example.label, example.split)
        self.ledger.execute(
            f"INSERT INTO {self.table} VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
            (*names, *picture.pixels, picture.offset, picture.length),
        )
        self._count += 1

    def append_case(
        self,
        source: str,
        label: str,
        split: Split,
        *,
        subject: str | None,
        digest: bytes,
        truth: bytes,
        place: tuple[int, int],
    ) -> None:
        """`truth` is the mask's digest, and `place` the record's offset and length in the spool."""
        self.ledger.execute(
            f"INSERT INTO {self.table} "
            "(source, label, split, subject, digest, truth, start, length) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (source, label, split, subject, digest, truth, *place),
        )
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def classes(self, split: Split | None = None) -> list[str]:
        """By code point, as in Keras and torchvision."""
        query = f"SELECT DISTINCT label FROM {self.table} WHERE split = coalesce(?, split)"
        return sorted(label for (label,) in self.ledger.execute(query, (split,)))


@dataclass(frozen=True)
class Labelling:
    layout: Layout
    examples: Examples
    problems: ProblemList
    order: list[str] | None = None
    """The classes, where the files number them. Some may have no example."""

    @classmethod
    def empty(cls, layout: Layout, ledger: Ledger, order: list[str] | None = None) -> Self:
        return cls(layout, Examples(ledger), ProblemList(ledger), order)

    @property
    def classes(self) -> list[str]:
        return self.order or self.examples.classes()

    @property
    def is_trainable(self) -> bool:
        return len(self.examples.classes("train")) > 1


def draw(purpose: str, name: str) -> float:
    """A number in [0, 1) that looks random and depends on nothing but the arguments.

    Changing it moves the examples of every existing data set between train and validation.
    """
    digest = hashlib.sha256(f"{purpose}:{name}".encode()).digest()
    return int.from_bytes(digest[:6], "big") / 2**48


def some_of(names: Iterable[str], most: int = 5) -> str:
    """Sorted, so that a message does not depend on the order of an archive."""
    return first_few(sorted(names), most)

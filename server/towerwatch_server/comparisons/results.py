"""Read what one side made of each example into the same columns, wherever they are stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.formats.scored_examples import ScoredExamples
from towerwatch.wire.comparisons import ComparedSide
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import read_whole
from towerwatch_server.comparisons.sides import Scoring
from towerwatch_server.datasets import records
from towerwatch_server.examples.sheets import open_table


@dataclass(frozen=True)
class Results:
    """A row for each example. Class numbers are the model's."""

    classes: list[str]
    indices: NDArray[Any]
    source: Callable[[int], str]
    scores: NDArray[np.float64]
    """1 for a right prediction and 0 for a wrong one, or a case's macro Dice."""
    badness: NDArray[Any]
    """What the size of a change is measured by."""
    labels: NDArray[Any] | None = None
    predictions: NDArray[Any] | None = None

    def label(self, row: int) -> str | None:
        return None if self.labels is None else self.classes[self.labels[row]]

    def answer(self, row: int) -> str | float:
        if self.predictions is None:
            return float(self.scores[row])
        return str(self.classes[self.predictions[row]])


def read(backend: Backend, side: ComparedSide, scoring: Scoring) -> Results:
    if scoring.has_cases:
        cases = ScoredCases.decode(read_whole(backend, scoring.file))
        dice = cases.macro_dice
        return Results(scoring.classes, cases.indices, cases.sources.__getitem__, dice, -dice)
    examples: ScoredExamples | records.Members
    if side.kind == "evaluation":
        examples = ScoredExamples.decode(read_whole(backend, scoring.file))
        predictions, losses = examples.predictions, examples.losses
    else:
        assert scoring.index is not None  # The table holds it.
        examples = records.members_of(backend, scoring.index, "validation")
        table = open_table(backend, scoring.file)
        predictions, losses = table.column("prediction"), table.column("loss")
    right = (predictions == examples.labels).astype(np.float64)
    return Results(
        scoring.classes,
        examples.indices,
        examples.source,
        scores=right,
        badness=losses,
        labels=examples.labels,
        predictions=predictions,
    )

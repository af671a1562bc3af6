"""Segment each case of a split, and score it on its scan's own grid, as a prediction would be."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.confusion_cells import cells_of
from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.formats.volumes import Case, encode_mask
from towerwatch_worker.ahead import map_ahead
from towerwatch_worker.tasks.segmenter import Segmenter
from towerwatch_worker.tasks.task import Evaluation
from towerwatch_worker.training.records import Records
from towerwatch_worker.volumes.dice import Agreement, worst_slices
from towerwatch_worker.volumes.windows import Volume

_Loaded = tuple[int, Volume, NDArray[np.uint8], NDArray[np.uint8]]


@dataclass(frozen=True)
class ScoredCase:
    index: int
    source: str
    loss: float
    agreement: Agreement
    shape: Sequence[int]
    worst_slices: list[int]
    mask: bytes


def score_cases(
    segmenter: Segmenter, records: Records, members: NDArray[np.intp], numbers: NDArray[np.uint8]
) -> Iterator[ScoredCase]:
    """The next two load meanwhile. `numbers` has the model's for each of the data set's classes."""

    def load(index: int) -> _Loaded:
        with records.opened(index) as record:
            case = Case.open(record)
            return index, case.image(), numbers[case.labels.read()], numbers[case.truth.read()]

    def score(loaded: _Loaded) -> ScoredCase:
        index, image, labels, truth = loaded
        probabilities = segmenter.probabilities(image)
        mask = segmenter.decide(probabilities, truth.shape)
        return ScoredCase(
            index=index,
            source=records.index.row(index).source,
            loss=segmenter.loss(probabilities, labels),
            agreement=Agreement.of(truth, mask, segmenter.classes),
            shape=truth.shape,
            worst_slices=worst_slices(truth, mask),
            mask=encode_mask(mask),
        )

    records.expect(members)
    return map(score, map_ahead(load, members.tolist(), threads=1))


def summed_up(
    cases: Sequence[ScoredCase], classes: Sequence[str], regions: Mapping[str, Sequence[str]]
) -> Evaluation:
    """Each figure is a mean over cases. A class's is over those where either mask has it."""
    table = _table(cases, {name: list(map(classes.index, own)) for name, own in regions.items()})
    columns = {
        "loss": table.losses,
        "macro_dice": table.macro_dice,
        "micro_dice": table.micro_dice,
        "accuracy": table.accuracies,
    }
    for name, scores in zip(classes[1:], table.class_dice.T, strict=True):
        columns[f"dice/{name}"] = scores[~np.isnan(scores)]
    for name, scores in zip(regions, table.region_dice.T, strict=True):
        columns[f"region_dice/{name}"] = scores
    return Evaluation(
        metrics={name: float(values.mean()) for name, values in columns.items() if len(values)},
        confusion=cells_of(np.sum([case.agreement.confusion for case in cases], axis=0)),
        cases=table,
        masks=b"".join(case.mask for case in cases),
    )


def _table(cases: Sequence[ScoredCase], regions: Mapping[str, Sequence[int]]) -> ScoredCases:
    agreements = [case.agreement for case in cases]
    return ScoredCases(
        sources=[case.source for case in cases],
        regions=list(regions),
        indices=np.array([case.index for case in cases], np.int64),
        losses=np.array([case.loss for case in cases]),
        accuracies=np.array([one.accuracy() for one in agreements]),
        macro_dice=np.array([one.macro_dice() for one in agreements]),
        micro_dice=np.array([one.micro_dice() for one in agreements]),
        class_dice=np.array([one.class_dice() for one in agreements]),
        region_dice=np.array([list(map(one.region_dice, regions.values())) for one in agreements]),
        shapes=np.array([case.shape for case in cases], np.int64),
        worst_slices=np.array([case.worst_slices for case in cases], np.int64),
        mask_ends=np.cumsum([len(case.mask) for case in cases], dtype=np.int64),
    )

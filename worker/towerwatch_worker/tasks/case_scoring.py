"""Segment each case of a split, and score it on its scan's own grid, as a prediction would be."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.confusion_cells import cells_of
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.formats.volumes import Case, encode_mask
from towerwatch_worker.ahead import map_ahead
from towerwatch_worker.tasks.segmenter import Segmenter
from towerwatch_worker.tasks.task import Evaluation, Figures
from towerwatch_worker.training.records import Records
from towerwatch_worker.volumes.dice import Agreement, worst_slices
from towerwatch_worker.volumes.windows import Volume

_Loaded = tuple[int, Volume, NDArray[np.uint8], NDArray[np.uint8]]


def score_cases(
    segmenter: Segmenter, records: Records, members: NDArray[np.intp], numbers: NDArray[np.uint8]
) -> Iterator[Figures]:
    """The next two load meanwhile. `numbers` has the model's for each of the data set's classes."""

    def load(index: int) -> _Loaded:
        with records.opened(index) as record:
            case = Case.open(record)
            return index, case.image(), numbers[case.labels.read()], numbers[case.truth.read()]

    def score(loaded: _Loaded) -> Figures:
        index, image, labels, truth = loaded
        probabilities = segmenter.probabilities(image)
        mask = segmenter.decide(probabilities, truth.shape)
        encoded = np.frombuffer(encode_mask(mask), np.uint8)
        return {
            "indices": np.array([index], np.int64),
            "losses": np.array([segmenter.loss(probabilities, labels)]),
            "confusions": Agreement.of(truth, mask, segmenter.classes).confusion[None],
            "shapes": np.array([truth.shape], np.int64),
            "worst_slices": np.array([worst_slices(truth, mask)], np.int64),
            "mask_sizes": np.array([len(encoded)], np.int64),
            "masks": encoded,
        }

    records.expect(members)
    return map(score, map_ahead(load, members.tolist(), threads=1))


def summed_up(
    cases: Figures,
    index: DatasetIndex,
    classes: Sequence[str],
    regions: Mapping[str, Sequence[str]],
) -> Evaluation:
    """Each figure is a mean over cases. A class's is over those where either mask has it."""
    numbered = {name: list(map(classes.index, own)) for name, own in regions.items()}
    table = _table(cases, index, numbered)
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
        confusion=cells_of(cases["confusions"].sum(axis=0)),
        cases=table,
        masks=cases["masks"].tobytes(),
    )


def _table(
    cases: Figures, index: DatasetIndex, regions: Mapping[str, Sequence[int]]
) -> ScoredCases:
    agreements = list(map(Agreement, cases["confusions"]))
    return ScoredCases(
        sources=[index.row(n).source for n in cases["indices"].tolist()],
        regions=list(regions),
        indices=cases["indices"],
        losses=cases["losses"],
        accuracies=np.array([one.accuracy() for one in agreements]),
        macro_dice=np.array([one.macro_dice() for one in agreements]),
        micro_dice=np.array([one.micro_dice() for one in agreements]),
        class_dice=np.array([one.class_dice() for one in agreements]),
        region_dice=np.array([list(map(one.region_dice, regions.values())) for one in agreements]),
        shapes=cases["shapes"],
        worst_slices=cases["worst_slices"],
        mask_ends=np.cumsum(cases["mask_sizes"]),
    )

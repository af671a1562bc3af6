"""Show one of a run's examples: as its data set has it, or as an epoch segmented it."""

from towerwatch_server.backend import Backend
from towerwatch_server.cases import lookup as cases
from towerwatch_server.cases import scores
from towerwatch_server.cases.slices import View
from towerwatch_server.datasets import examples, records
from towerwatch_server.db.database import Row
from towerwatch_server.errors import InvalidError
from towerwatch_server.examples import lookup
from towerwatch_server.http.downloads import Download
from towerwatch_server.runs.lookup import find_run


def of_example(backend: Backend, ref: str, index: int, view: View, epoch: int | None) -> Download:
    with backend.db.read() as tx:
        run = find_run(tx, ref)
        dataset = lookup.dataset_of(tx, run)
    volumes = dataset.facts["kind"] == "volumes"
    if volumes and _is_validated(backend, dataset, index):
        with backend.db.read() as tx:
            scoring = cases.of_run(tx, run, epoch)
        return scores.picture(backend, scoring, index, view)
    if volumes and view.needs_prediction:
        message = "a run keeps masks only of its validation cases. Evaluate a checkpoint for others"
        raise InvalidError.field("layer", message)
    if epoch is not None:
        message = "this is for a segmenter's validation cases. Others look the same in every epoch"
        raise InvalidError.field("epoch", message)
    return examples.picture_of(backend, dataset, index, view)


def _is_validated(backend: Backend, dataset: Row, number: int) -> bool:
    index = records.index_of(backend, dataset)
    return 0 <= number < len(index) and index.row(number).split == "validation"

"""Find where the cases of a run's epoch, or of an evaluation, are stored."""

from towerwatch_server.blobs.tables import blobs
from towerwatch_server.cases.scores import Scoring
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import NotFoundError
from towerwatch_server.inferences import service as inferences
from towerwatch_server.insights import epochs


def of_run(tx: Tx, run: Row, epoch: int | None) -> Scoring:
    """Of a segmenter's run."""
    dataset = tx.get(datasets, run.dataset_id)
    row = epochs.find(tx, run.id, epoch, "table of cases")
    masks = _masks(tx, run, row)
    return Scoring(dataset, dataset.facts["classes"], tx.get(blobs, row.cases_blob_id), masks)


def of_evaluation(tx: Tx, evaluation: Row) -> Scoring:
    if not inferences.is_segmenter(tx, evaluation):
        raise NotFoundError(
            "Its examples are pictures: see /datasets/{name}/examples/{index}/image."
        )
    inferences.require_success(evaluation)
    return Scoring(
        tx.get(datasets, evaluation.dataset_id),
        inferences.classes(tx, evaluation),
        cases=tx.get(blobs, evaluation.examples_blob_id),
        masks=tx.get(blobs, evaluation.masks_blob_id),
    )


def _masks(tx: Tx, run: Row, epoch: Row) -> Row | str:
    kept = {row.step: row for row in checkpoints.of_run(tx, run.id) if row.masks_blob_id}
    if epoch.step in kept:
        return tx.get(blobs, kept[epoch.step].masks_blob_id)
    others = ", ".join(str(row.epoch) for row in kept.values()) or "none"
    return (
        f"The masks of epoch {epoch.epoch} were pruned with its checkpoint. "
        f"The epochs that still have theirs: {others}."
    )

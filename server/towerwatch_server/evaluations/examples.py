"""List what an evaluation made of each example, from its file of columns."""

import numpy as np
import sqlalchemy as sa

from towerwatch.formats.scored_examples import ScoredExamples
from towerwatch.wire.base import Page
from towerwatch.wire.cases import ScoredCase
from towerwatch.wire.evaluations import ScoredExample
from towerwatch_server.backend import Backend
from towerwatch_server.blobs.reading import read_whole
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.cases import lookup, scores
from towerwatch_server.db.database import Tx
from towerwatch_server.db.paging import PageRequest, slice_page
from towerwatch_server.errors import InvalidError
from towerwatch_server.evaluations import service
from towerwatch_server.evaluations.tables import evaluations
from towerwatch_server.inferences import service as inferences
from towerwatch_server.inferences.tables import inferences as inference_table
from towerwatch_server.insights.choice import Choice, worst_first


def list_examples(
    backend: Backend, ref: str, choice: Choice, page: PageRequest
) -> Page[ScoredExample] | Page[ScoredCase]:
    if choice.sort == "suspicion":
        message = "suspicion needs a run's epochs, so ask /runs/{id}/examples. Here, sort by loss"
        raise InvalidError.field("sort", message)
    with backend.db.read() as tx:
        evaluation = inferences.require_success(service.find(tx, ref))
        classes = inferences.classes(tx, evaluation)
        blob = tx.get(blobs, evaluation.examples_blob_id)
        segmenter = inferences.is_segmenter(tx, evaluation)
        scoring = lookup.of_evaluation(tx, evaluation) if segmenter else None
    if scoring is not None:
        return scores.list_cases(backend, scoring, choice, page)
    choice.require_fit_for_pictures()
    scored = ScoredExamples.decode(read_whole(backend, blob))
    chosen = np.flatnonzero(choice.matches(classes, scored.labels, scored.predictions))
    window, cursor = slice_page(len(chosen), page)
    rows = chosen[worst_first(scored.losses[chosen], window) if choice.sort else window]
    items = [
        ScoredExample(
            index=int(scored.indices[row]),
            source=scored.source(row),
            label=classes[scored.labels[row]],
            prediction=classes[scored.predictions[row]],
            probability=float(scored.probabilities[row]),
            loss=float(scored.losses[row]),
        )
        for row in rows.tolist()
    ]
    return Page(items=items, next=cursor)


def stored_bytes(tx: Tx, run_id: int) -> int:
    of_run = evaluations.c.id.in_(sa.select(inference_table.c.id).filter_by(run_id=run_id))
    columns = evaluations.c["examples_blob_id", "masks_blob_id"]
    used = sa.union(*(sa.select(column).where(of_run) for column in columns))
    return tx.total(blobs.c.size, blobs.c.id.in_(used))

"""Classify the files of an upload, and report them a segment at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.formats.predicted_items import PredictedItems
from towerwatch.wire.base import made_storable
from towerwatch.wire.protocol import PredictJob
from towerwatch.wire.reports import Predicted
from towerwatch_worker.ahead import map_ahead
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.importers.conversion import ignore_pillows_remarks
from towerwatch_worker.importers.members import Member
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.inference.restored import Restored
from towerwatch_worker.inference.spreadsheet import write_rows
from towerwatch_worker.inference.uploads import picture_of, source_of, uploaded_members
from towerwatch_worker.tasks import classifier

SEGMENT_ITEMS = 512
_LONGEST_TEXT = 2000


@dataclass(frozen=True)
class _Input:
    source: str
    views: NDArray[np.uint8] | None = None
    error: str | None = None


def predict(job: PredictJob, context: JobContext) -> None:
    ignore_pillows_remarks()
    restored = Restored(job.model, job.tta, context)
    predictor = _Predictor(job, restored)
    members = uploaded_members(context.blob(job.upload), job.filename, Reporter(context).advance)
    rest = islice(members, job.item_count, None)
    inputs = map_ahead(lambda member: _input(member, restored), rest, context.devices.threads)

    count, errors, example = job.item_count, job.error_count, ""
    while (segment := predictor.segment(islice(inputs, SEGMENT_ITEMS))).sources:
        report = _report(job, context, segment, first=count)
        context.send(report)
        count, errors = count + report.count, errors + report.errors
        example = example or f" {segment.sources[0]}: {segment.errors[0]}"
    if count == 0:
        raise JobError(f"The archive {job.filename!r} holds no files, hidden ones aside.")
    if errors == count:
        raise JobError(f"No picture could be read.{example}")


def _input(member: Member, restored: Restored) -> _Input:
    source, picture = source_of(member)[:_LONGEST_TEXT], picture_of(member)
    if isinstance(picture, str):
        return _Input(source, error=made_storable(picture[:_LONGEST_TEXT]))
    return _Input(source, views=restored.views(picture))


def _report(job: PredictJob, context: JobContext, segment: PredictedItems, first: int) -> Predicted:
    items, table = context.scratch / "items", context.scratch / "items.csv"
    segment.write(items)
    write_rows(table, segment, job.model.classes, heading=first == 0)
    return Predicted(
        first=first,
        count=len(segment.sources),
        errors=sum(error is not None for error in segment.errors),
        items=context.attach(items),
        csv=context.attach(table),
    )


class _Predictor:
    def __init__(self, job: PredictJob, restored: Restored) -> None:
        self._job = job
        self._batch_size = restored.batch_size
        self._model = restored.with_embedding() if job.embedding else restored.model
        self._width = self._model.outputs[0].shape[-1] if job.embedding else 0
        self._run = tf.function(self._outputs, [restored.signature], autograph=False)

    def segment(self, inputs: Iterator[_Input]) -> PredictedItems:
        """Only one batch of pixels is held at a time."""
        sources: list[str] = []
        errors: list[str | None] = []
        labels = np.zeros((SEGMENT_ITEMS, self._job.top), np.int32)
        probabilities = np.zeros(labels.shape, np.float32)
        embeddings = np.zeros((SEGMENT_ITEMS, self._width), np.float32)
        while batch := list(islice(inputs, self._batch_size)):
            views = {
                n: one.views for n, one in enumerate(batch, len(sources)) if one.views is not None
            }
            if rows := list(views):
                results = self._classify(list(views.values()))
                labels[rows], probabilities[rows], embeddings[rows] = results
            sources += [one.source for one in batch]
            errors += [one.error for one in batch]
        count = len(sources)
        return PredictedItems(
            sources, errors, labels[:count], probabilities[:count], embeddings[:count]
        )

    def _classify(self, views: Sequence[NDArray[np.uint8]]) -> tuple[NDArray[Any], ...]:
        probabilities, embeddings = (part.numpy() for part in self._run(np.stack(views)))
        # Stable, so that a tie goes to the first class, as in validation.
        labels = np.argsort(-probabilities, axis=1, kind="stable")[:, : self._job.top]
        return labels, np.take_along_axis(probabilities, labels, axis=1), embeddings

    def _outputs(self, views: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        outputs = classifier.run_on_views(self._model, views)
        embeddings, logits = outputs if self._job.embedding else (outputs[:, :, :0], outputs)
        return classifier.probabilities(self._job.model.spec.loss, logits), embeddings[:, 0]

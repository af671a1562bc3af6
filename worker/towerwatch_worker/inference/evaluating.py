"""Score a model on every example of a split once, as validation does."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.scored_examples import ScoredExamples
from towerwatch.formats.shards import decode_record
from towerwatch.formats.texts import pack_texts
from towerwatch.wire.protocol import EvaluateJob
from towerwatch.wire.reports import Evaluated
from towerwatch_worker.ahead import map_ahead
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.inference.evaluating_cases import evaluate_cases
from towerwatch_worker.inference.restored import Restored
from towerwatch_worker.tasks import classifier
from towerwatch_worker.training.records import Records


def evaluate(job: EvaluateJob, context: JobContext) -> None:
    if job.model.volumes:
        evaluate_cases(job, context)
        return
    records = Records(job.dataset, context)
    members = records.index.members(job.split)
    records.expect(members)
    figures = _figures(job, context, records, members)

    scores = classifier.summed_up(figures, len(job.model.classes))
    file = context.scratch / "examples"
    _examples(records.index, members, figures).write(file)
    examples = context.attach(file)
    context.send(Evaluated(metrics=scores.metrics, confusion=scores.confusion, examples=examples))


def _figures(
    job: EvaluateJob, context: JobContext, records: Records, members: NDArray[np.intp]
) -> dict[str, NDArray[Any]]:
    restored, loss = Restored(job.model, job.tta, context), job.model.spec.loss
    numbers = {name: number for number, name in enumerate(job.model.classes)}
    # The server has checked that a class which the model lacks has no example in this split.
    renumbered = np.array([numbers.get(name, -1) for name in records.facts.classes], np.int32)

    def load(indices: NDArray[np.intp]) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
        views = [restored.views(decode_record(record)) for record in records.read(indices)]
        return np.stack(views), renumbered[records.index.labels[indices]]

    def judge(views: tf.Tensor, labels: tf.Tensor) -> dict[str, tf.Tensor]:
        return classifier.figures(loss, classifier.run_on_views(restored.model, views), labels)

    run = tf.function(judge, [restored.signature, tf.TensorSpec([None], tf.int32)], autograph=False)
    batches = np.split(members, range(restored.batch_size, len(members), restored.batch_size))
    reporter, columns = Reporter(context), defaultdict(list)
    for done, batch in enumerate(map_ahead(load, batches, context.devices.threads)):
        reporter.advance(done / len(batches))
        for name, rows in run(*batch).items():
            columns[name].append(rows.numpy())
    return {name: np.concatenate(parts) for name, parts in columns.items()}


def _examples(
    index: DatasetIndex, members: NDArray[np.intp], figures: Mapping[str, NDArray[Any]]
) -> ScoredExamples:
    source_ends, source_bytes = pack_texts(index.row(n).source for n in members.tolist())
    return ScoredExamples(
        indices=members.astype(np.int64),
        labels=figures["label"],
        predictions=figures["prediction"].astype(np.int32),
        probabilities=figures["probability"],
        losses=figures["loss"],
        source_ends=source_ends,
        source_bytes=source_bytes,
    )

"""Score a segmenter on every case of a split once, as validation does."""

import numpy as np

from towerwatch.modalities import channels_by_name
from towerwatch.wire.protocol import EvaluateJob
from towerwatch.wire.reports import Evaluated
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.inference.restored_segmenter import RestoredSegmenter
from towerwatch_worker.tasks.case_scoring import score_cases, summed_up
from towerwatch_worker.tasks.task import end_to_end
from towerwatch_worker.training.records import Records


def evaluate_cases(job: EvaluateJob, context: JobContext) -> None:
    records, classes = Records(job.dataset, context), job.model.classes
    members = records.index.members(job.split)
    # The server has checked that a class which the model lacks has no voxel in this split.
    known = {name: number for number, name in enumerate(classes)}
    numbers = np.array([0, *(known.get(name, 0) for name in records.facts.classes[1:])], np.uint8)
    assert job.model.volumes is not None
    assert records.facts.volumes is not None
    channels = channels_by_name(job.model.volumes, records.facts.volumes)

    segmenter = RestoredSegmenter(job.model, job.tta, context, channels)
    reporter, cases = Reporter(context), []
    for case in score_cases(segmenter, records, members, numbers):
        cases.append(case)
        reporter.advance(len(cases) / len(members))
    regions = job.model.spec.validation.regions or {}
    scores = summed_up(end_to_end(cases), records.index, classes, regions)
    table, masks = scores.attach_cases(context)
    assert table is not None
    context.send(
        Evaluated(metrics=scores.metrics, confusion=scores.confusion, examples=table, masks=masks)
    )

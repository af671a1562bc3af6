"""Segment the cases of an upload, and report each with its mask."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.segmented_item import write_item
from towerwatch.wire.base import made_storable
from towerwatch.wire.predictions import PredictionItem
from towerwatch.wire.protocol import PredictJob
from towerwatch.wire.reports import Predicted
from towerwatch.wire.volumes import VolumeFacts
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.inference.spreadsheet import write_structures
from towerwatch_worker.inference.uploaded_cases import UploadedCase, uploaded_cases
from towerwatch_worker.volumes.geometry import UNORIENTED, Geometry
from towerwatch_worker.volumes.limits import why_too_large
from towerwatch_worker.volumes.nifti import ScanError, mask_file
from towerwatch_worker.volumes.preparation import prepare
from towerwatch_worker.volumes.resampling import resampled_shape
from towerwatch_worker.volumes.structures import structures_of

Segment = Callable[[NDArray[np.float32], Sequence[int]], NDArray[np.uint8]]
"""From a model's input, and its shape before it was resampled, to class numbers of that shape."""

_UNPACKING = 0.05
"""Its share of the progress."""
_LONGEST_TEXT = 2000


def predict_masks(job: PredictJob, context: JobContext, segment: Segment) -> None:
    assert job.model.volumes is not None
    reporter = Reporter(context)
    cases = uploaded_cases(
        context.blob(job.upload),
        job.filename,
        job.model.volumes,
        context.scratch,
        lambda share: reporter.advance(share * _UNPACKING),
    )
    if not cases:
        raise JobError(
            f"The archive {job.filename!r} holds no scans. Hidden files, notes, and masks named "
            "like case_seg.nii.gz or in a folder like labelsTr are skipped."
        )
    errors, example = job.error_count, ""
    for index in range(job.item_count, len(cases)):
        reporter.advance(_UNPACKING + (1 - _UNPACKING) * index / len(cases))
        item, mask = _result(job, cases[index], index, segment)
        context.send(_report(context, item, mask))
        errors += mask is None
        example = example or f" {item.source}: {item.error}"
    if errors == len(cases):
        raise JobError(f"No case could be segmented.{example}")


def _result(
    job: PredictJob, case: UploadedCase, index: int, segment: Segment
) -> tuple[PredictionItem, bytes | None]:
    facts, source = job.model.volumes, case.source[:_LONGEST_TEXT]
    assert facts is not None
    try:
        image, geometry, seen = _prepared(case, facts)
    except ScanError as error:
        file = (error.file or "").rpartition("/")[2]
        text = str(error) if case.source.endswith(file) else f"{file}: {error}"
        text = made_storable(text[:_LONGEST_TEXT])
        return PredictionItem(index=index, source=source, error=text), None
    mask = geometry.to_canonical(seen.to_source(segment(image, seen.canonical_shape)))
    values = [own[0] for own in facts.label_values]
    found = structures_of(mask, geometry, job.model.classes, values)
    warnings = list(_doubts(image, seen, facts))
    item = PredictionItem(
        index=index, source=source, warnings=warnings, shape=list(geometry.shape), structures=found
    )
    return item, mask_file(mask, geometry, values)


def _prepared(
    case: UploadedCase, facts: VolumeFacts
) -> tuple[NDArray[np.float32], Geometry, Geometry]:
    """The input, the file's geometry, and the one that the model sees.

    The scan as it was read is gone before the model runs.
    """
    scan = case.read()
    geometry = scan.geometry
    seen = geometry if facts.has_geometry else Geometry(geometry.shape, np.eye(4))
    shape = resampled_shape(seen.canonical_shape, seen.spacing, facts.spacing)
    if excess := why_too_large(shape, len(facts.modalities), len(facts.label_values)):
        raise ScanError(
            f"Its voxels are {_by(seen.spacing)} mm. At the model's {_by(facts.spacing)} mm it "
            f"would be {excess} Check its units, crop it, or train on a data set that was "
            "imported with a coarser spacing."
        )
    image = np.empty((*shape, len(facts.modalities)), np.float32)
    for number, modality in enumerate(facts.modalities):
        values = seen.to_canonical(geometry.to_source(scan.channels[number]))
        image[..., number] = prepare(values, modality, shape)
    return image, geometry, seen


def _doubts(image: NDArray[np.float32], seen: Geometry, facts: VolumeFacts) -> Iterator[str]:
    if seen.is_unoriented:
        yield UNORIENTED
    for modality, values in zip(facts.modalities, np.moveaxis(image, -1, 0), strict=True):
        if values.min() == values.max():
            yield f"Once normalized, its {modality.name} is the same in every voxel."


def _by(sides: Sequence[float]) -> str:
    return "x".join(f"{side:.6g}" for side in sides)


def _report(context: JobContext, item: PredictionItem, mask: bytes | None) -> Predicted:
    described, table, file = (context.scratch / name for name in ("item", "item.csv", "mask"))
    write_item(described, item)
    write_structures(table, item)
    if mask is not None:
        file.write_bytes(mask)
    return Predicted(
        first=item.index,
        count=1,
        errors=int(mask is None),
        items=context.attach(described),
        csv=context.attach(table),
        mask=None if mask is None else context.attach(file),
    )

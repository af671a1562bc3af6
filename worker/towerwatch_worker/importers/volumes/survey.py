"""Read a case once, for what is wrong with it and for what the set's settings depend on."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from towerwatch_worker.importers.volumes.candidates import Candidate, Report
from towerwatch_worker.importers.volumes.masks import looked_up, value_counts
from towerwatch_worker.volumes.geometry import UNORIENTED
from towerwatch_worker.volumes.nifti import ScanError

_SAMPLES = 10_000
"""Of one case's foreground, for a CT's window."""


@dataclass(frozen=True, eq=False)
class Survey:
    case: Candidate
    shape: tuple[int, ...]
    spacing: tuple[float, ...]
    digest: bytes
    """Of the image alone, the same in any orientation."""
    values: dict[int, int]
    """How many voxels of the mask have each."""
    zero_shares: list[float]
    samples: dict[int, NDArray[np.float32]]
    """Intensities inside the structures, for the channels that were asked for."""


def survey(
    case: Candidate, label_map: Mapping[int, int], sampled: Sequence[int]
) -> tuple[Survey | None, Report]:
    report = Report()
    try:
        scan, mask = case.read()
        values = value_counts(mask, case.mask)
    except ScanError as error:
        report.leave_out(error.file or case.image, error.kind, str(error))
        return None, report
    if unknown := _not_finite(mask):
        message = f"{unknown:,} voxels of the mask are NaN or infinite, and count as 0."
        report.remark(case.mask, "not_finite", message)
    unknowns = [_not_finite(channel) for channel in scan.channels]
    if mask.size in unknowns:
        message = "A modality of this case is NaN or infinite throughout. Export it again."
        report.leave_out(case.image, "blank_image", message)
        return None, report
    if sum(unknowns):
        message = (
            f"{sum(unknowns):,} voxels of this case are NaN or infinite. They are left out of the "
            "normalization and stored as 0, or as -1 in a CT."
        )
        report.remark(case.image, "not_finite", message)
    if scan.geometry.is_unoriented:
        report.remark(case.image, "no_orientation", UNORIENTED)

    shape, samples = scan.geometry.canonical_shape, {}
    if sampled:
        is_structure = {value: int(label_map.get(value, value) != 0) for value in values}
        inside = looked_up(mask, is_structure).astype(bool)
        samples = {number: _sample(scan.channels[number][inside]) for number in sampled}
    digest = hashlib.sha256(repr(shape).encode())
    for channel in scan.channels:
        digest.update(np.ascontiguousarray(channel.T).data)  # NIfTI's own order, so rarely a copy.
    zeros = [1 - int(np.count_nonzero(channel)) / channel.size for channel in scan.channels]
    if 1 in zeros:
        report.remark(case.image, "blank_image", "A modality of this case is 0 throughout.")
    found = Survey(case, shape, scan.geometry.spacing, digest.digest(), values, zeros, samples)
    return found, report


def _not_finite(values: NDArray[np.float32]) -> int:
    return values.size - int(np.count_nonzero(np.isfinite(values)))


def _sample(values: NDArray[np.float32]) -> NDArray[np.float32]:
    values = values[np.isfinite(values)]
    return values[:: max(1, -(-len(values) // _SAMPLES))].copy()

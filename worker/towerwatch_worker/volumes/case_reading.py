"""Read a case's files as one scan, with a data set's modalities in their order."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from towerwatch.wire.volumes import Modality
from towerwatch_worker.volumes.case_files import WHOLE, CaseFiles, Name, channel_key
from towerwatch_worker.volumes.geometry import grid_difference
from towerwatch_worker.volumes.nifti import MOST_VOXELS, Scan, ScanError, read_nifti


def read_case(
    case: CaseFiles, modalities: Sequence[Modality], read: Callable[[Name], bytes]
) -> Scan:
    """Its geometry is the first modality's. An error names the `file` at fault, if one is."""
    if case.repeats:
        message = "Another file holds the same part of its case. Remove one of them."
        raise ScanError(message, "ambiguous_file", "/".join(case.repeats[0]))
    files = files_of(case, modalities)
    if set(files) == {case.images.get(WHOLE)}:
        with blamed_on(files[0]):
            return _chosen(read_nifti(read(files[0])), modalities)
    scans: list[Scan] = []
    for file in files:
        with blamed_on(file):
            scans.append(scan := _single(read_nifti(read(file)), len(files)))
            if difference := grid_difference(scan.geometry, scans[0].geometry):
                raise ScanError(
                    f"It is on another grid than {files[0][-1]}: {difference}. "
                    "Register the modalities to each other.",
                    "grid_mismatch",
                )
    return Scan(scans[0].geometry, [scan.channels[0] for scan in scans])


def files_of(case: CaseFiles, modalities: Sequence[Modality]) -> list[Name]:
    """The file that holds each modality."""
    files = []
    for modality, number in zip(modalities, _numbers(modalities), strict=True):
        whole = case.image(WHOLE) if len(case.images) == 1 else None
        file = case.image(modality.name) or case.image(channel_key(number)) or whole
        if file is None:
            present = ", ".join(file[-1] for file in case.images.values()) or "no image"
            raise ScanError(
                f"It has no file for the modality {modality.name!r}, whose name would end in "
                f"{modality.name} or _{channel_key(number)}. It has {present}.",
                "missing_modality",
            )
        files.append(file)
    return files


@contextmanager
def blamed_on(file: Name) -> Iterator[None]:
    try:
        yield
    except ScanError as error:
        error.file = error.file or "/".join(file)
        raise


def _numbers(modalities: Sequence[Modality]) -> list[int]:
    return [n if m.source_channel is None else m.source_channel for n, m in enumerate(modalities)]


def _chosen(scan: Scan, modalities: Sequence[Modality]) -> Scan:
    numbers, count = _numbers(modalities), len(scan.channels)
    is_choice = any(modality.source_channel is not None for modality in modalities)
    if count <= max(numbers) or (count != len(modalities) and not is_choice):
        names = ", ".join(modality.name for modality in modalities)
        raise ScanError(
            f"It has {count} channel{'s' * (count > 1)}, and {max(numbers) + 1} "
            f"{'are' if max(numbers) else 'is'} needed for {names}. Give one file with the "
            "modalities on its last axis, or a file for each.",
            "missing_modality",
        )
    return Scan(scan.geometry, [scan.channels[number] for number in numbers])


def _single(scan: Scan, files: int) -> Scan:
    if len(scan.channels) > 1:
        message = f"It stands for one modality, and has {len(scan.channels)} channels. Split it."
        raise ScanError(message, "unsupported")
    if math.prod(scan.geometry.shape) * files > MOST_VOXELS:
        message = f"With its case's other modalities it has over {MOST_VOXELS:,} voxels. Crop it."
        raise ScanError(message, "too_large")
    return scan

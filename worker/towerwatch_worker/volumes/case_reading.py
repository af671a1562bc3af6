"""Read a case's files as one scan, with a data set's modalities in their order."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from towerwatch.wording import first_few
from towerwatch_worker.limits import in_force
from towerwatch_worker.volumes.case_files import WHOLE, CaseFiles, Name, channel_key
from towerwatch_worker.volumes.geometry import grid_difference
from towerwatch_worker.volumes.nifti import Scan, ScanError, read_nifti
from towerwatch_worker.volumes.wanted import Wanted


def read_case(case: CaseFiles, wanted: Wanted, read: Callable[[Name], bytes]) -> Scan:
    """Its geometry is the first modality's. An error names the `file` at fault, if one is."""
    if case.repeats:
        message = "Another file holds the same part of its case. Remove one of them."
        raise ScanError(message, "ambiguous_file", "/".join(case.repeats[0]))
    files = files_of(case, wanted)
    if set(files) == {case.images.get(WHOLE)}:
        with blamed_on(files[0]):
            return _chosen(read_nifti(read(files[0])), wanted)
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


def files_of(case: CaseFiles, wanted: Wanted) -> list[Name]:
    """The file that holds each modality."""
    named = [case.image(name) for name in wanted.names]
    if None not in named:
        return list(filter(None, named))
    if case.numbered:
        _require_numbers(case.numbered, wanted.channels)
        return [case.images[channel_key(place)] for place in wanted.require_places()]
    if set(case.images) == {WHOLE}:
        return [case.images[WHOLE]] * len(named)
    name = wanted.names[named.index(None)]
    present = ", ".join(file[-1] for file in case.images.values()) or "no image"
    raise ScanError(
        f"It has no file for the modality {name!r}, whose name would end in {name}. "
        f"It has {present}.",
        "missing_modality",
    )


@contextmanager
def blamed_on(file: Name) -> Iterator[None]:
    try:
        yield
    except ScanError as error:
        error.file = error.file or "/".join(file)
        raise


def _require_numbers(present: set[str], channels: Sequence[str]) -> None:
    """With more or fewer files, even a number that is there may stand for another modality."""
    needed = {channel_key(n): name for n, name in enumerate(channels)}
    if present == needed.keys():
        return
    lacking = [f"_{key} ({name})" for key, name in needed.items() if key not in present]
    spare = [f"_{key}" for key in sorted(present - needed.keys())]
    fault = f"no file {first_few(lacking)}" if lacking else f"{first_few(spare)} too"
    raise ScanError(
        f"It has {fault}. A case's files are numbered from _0000 for {', '.join(channels)}, and "
        "separate cases need names that do not end in such numbers.",
        "missing_modality",
    )


def _chosen(scan: Scan, wanted: Wanted) -> Scan:
    if (count := len(scan.channels)) != (needed := len(wanted.channels)):
        raise ScanError(
            f"It has {count} channel{'s' * (count > 1)}, and {needed} "
            f"{'are' if needed > 1 else 'is'} needed for {', '.join(wanted.channels)}. Give one "
            "file with these on its last axis, or a file for each.",
            "missing_modality",
        )
    return Scan(scan.geometry, [scan.channels[place] for place in wanted.require_places()])


def _single(scan: Scan, files: int) -> Scan:
    if len(scan.channels) > 1:
        message = f"It stands for one modality, and has {len(scan.channels)} channels. Split it."
        raise ScanError(message, "unsupported")
    if math.prod(scan.geometry.shape) * files > in_force().voxels:
        limit = in_force().stated("voxels")
        message = f"With its case's other modalities it has too many voxels. Crop it. {limit}"
        raise ScanError(message, "too_large")
    return scan

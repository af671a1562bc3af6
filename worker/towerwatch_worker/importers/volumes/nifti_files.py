"""The NIfTI files of an import, as they lie in the spool."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import some_of
from towerwatch_worker.importers.inventory import REPLACED, Inventory
from towerwatch_worker.importers.kinds import OTHER_FORMAT, is_description
from towerwatch_worker.importers.members import (
    Name,
    Rejection,
    common_folder,
    format_name,
    is_hidden,
)
from towerwatch_worker.importers.spool import Spool
from towerwatch_worker.importers.volumes.description import Description, read_description
from towerwatch_worker.importers.volumes.masks import without_scaling_error
from towerwatch_worker.volumes.case_files import WHOLE, CaseFiles, has_nifti_suffix
from towerwatch_worker.volumes.case_reading import blamed_on, read_case
from towerwatch_worker.volumes.geometry import grid_difference
from towerwatch_worker.volumes.nifti import Scan, ScanError, read_header, read_nifti
from towerwatch_worker.volumes.wanted import Wanted

_HEAD_BYTES = 1 << 16


class NiftiFiles:
    """Any thread may read a pair, so that never asks the ledger."""

    def __init__(self, inventory: Inventory, spool: Spool) -> None:
        self._inventory, self._spool = inventory, spool
        # A file that cannot be read keeps its place in its case, which then fails for its reason.
        self._lost = {
            name: rejection
            for name, rejection in inventory.files.rejections()
            if has_nifti_suffix(name) and name not in inventory.scans
        }
        names = [name for name in (*inventory.scans, *self._lost) if not is_description(name)]
        self._wrapping = common_folder(names or inventory.files)
        self.names = sorted(name for name in names if not self._is_hidden(name))

    def source(self, name: Name) -> str:
        """Without the folders that wrap all scans."""
        is_inside = name[: len(self._wrapping)] == self._wrapping
        return format_name(name[len(self._wrapping) :] if is_inside else name)

    def strays(self) -> Iterator[tuple[Name, Rejection]]:
        """What was lost and may be meant as data. One file stands for a series of DICOMs."""
        yield from ((name, REPLACED) for name in self.names if name in self._inventory.replaced)
        series = set()
        for name, rejection in self._inventory.files.rejections():
            if name in self._lost or name in self._inventory.scans or self._is_hidden(name):
                continue
            if rejection.kind == OTHER_FORMAT and name[:-1] not in series:
                series.add(name[:-1])
                yield name, rejection
            elif rejection.may_hide_pictures or is_description(name):
                yield name, rejection

    def description(self, masks: Sequence[Name]) -> Description:
        """From the dataset.json that is nearest above them."""
        known = {name[:-1]: name for name in self._inventory.scans if is_description(name)}
        nearest = set()
        for mask in masks:
            above = [known[mask[:depth]] for depth in range(len(mask)) if mask[:depth] in known]
            nearest.update(above[-1:])
        if len(nearest) > 1:
            names = some_of(map(self.source, nearest))
            raise JobError(f"These are several data sets: {names}. Import one at a time.")
        for name in nearest:
            return read_description(self._read(name), self.source(name))
        return Description()

    def channel_count(self, case: CaseFiles) -> int | None:
        """None if its file is unreadable, which the survey will report."""
        if WHOLE not in case.images:
            return len(case.images)
        try:
            return read_header(self._read(case.images[WHOLE], _HEAD_BYTES))[1]
        except ScanError:
            return None

    def read_scan(self, name: Name) -> Scan:
        return read_nifti(self._read(name))

    def read_pair(
        self, case: CaseFiles, mask: Name, wanted: Wanted
    ) -> tuple[Scan, NDArray[np.float32]]:
        try:
            scan = read_case(case, wanted, self._read)
            with blamed_on(mask):
                return scan, _fitting(self.read_scan(mask), scan)
        except ScanError as error:
            error.file = error.file and error.file.removeprefix("/".join((*self._wrapping, "")))
            raise

    def _read(self, name: Name, most: int | None = None) -> bytes:
        if lost := self._lost.get(name):
            raise ScanError(lost.message, lost.kind)
        file = self._inventory.scans[name]
        return self._spool.read(file.offset, min(file.length, most or file.length))

    def _is_hidden(self, name: Name) -> bool:
        return any(map(is_hidden, name[len(self._wrapping) :]))


def _fitting(mask: Scan, scan: Scan) -> NDArray[np.float32]:
    if len(mask.channels) > 1:
        raise ScanError(
            f"It has {len(mask.channels)} channels. A mask has one, with a value per structure.",
            "bad_mask",
        )
    if difference := grid_difference(mask.geometry, scan.geometry):
        raise ScanError(
            f"It is on another grid than its image: {difference}. Resample it onto the image, or "
            "copy the image's affine if it has lost its own.",
            "grid_mismatch",
        )
    return without_scaling_error(mask)

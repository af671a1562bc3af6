"""The cases of an upload: one NIfTI file, or those that an archive's files make up."""

import gzip
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from towerwatch.wire.volumes import Modality
from towerwatch_worker.importers.archives import is_archive, read_archive
from towerwatch_worker.importers.members import LARGEST_SCAN, Member, Name, Rejection, format_name
from towerwatch_worker.inference.uploads import head_of, why_unread
from towerwatch_worker.volumes.case_files import (
    TRUTH_WORDS,
    WHOLE,
    CaseFiles,
    channel_key,
    find_cases,
    has_nifti_suffix,
)
from towerwatch_worker.volumes.case_reading import read_case
from towerwatch_worker.volumes.nifti import Scan, ScanError
from towerwatch_worker.volumes.signatures import GZIP, is_nifti, other_format, why_not_nifti

_NOTES = (".json", ".csv", ".tsv", ".txt", ".md")
_TRUTH_FOLDER = re.compile(f"({'|'.join(TRUTH_WORDS)})(s|s?T[rs]|s?Val?)?", re.IGNORECASE)
_PICTURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"II*\0", b"MM\0*")

_Files = dict[Name, Path | str]
"""Where each lies, or why it cannot be used."""


@dataclass(frozen=True)
class UploadedCase:
    source: str
    files: CaseFiles
    stored: _Files

    def read(self, modalities: Sequence[Modality]) -> Scan:
        return read_case(self.files, modalities, self._content)

    def _content(self, name: Name) -> bytes:
        if isinstance(place := self.stored[name], str):
            raise ScanError(place)
        return place.read_bytes()


def uploaded_cases(
    path: Path,
    filename: str,
    modalities: Sequence[Modality],
    scratch: Path,
    advance: Callable[[float], None],
) -> list[UploadedCase]:
    """The same ones in the same order on every call, which lets an attempt go on from another."""
    head, name = head_of(path), (filename,)
    with path.open("rb") as file:
        if is_nifti(head) or other_format(head) or has_nifti_suffix(name) or not is_archive(file):
            return [UploadedCase(filename, _alone(name), {name: _judged(path, head)})]
        # A case's files may lie far apart, and a compressed tar can only be read from its start.
        stored: _Files = {}
        for number, member in enumerate(read_archive(file, filename, advance)):
            if not member.name[-1].lower().endswith(_NOTES):
                stored[member.name] = _unpacked(member, scratch / f"scan-{number}")

    scans = {n for n, place in stored.items() if isinstance(place, Path) or has_nifti_suffix(n)}
    images = [n for n in scans if not any(map(_TRUTH_FOLDER.fullmatch, n[-2:-1]))]
    # Where the import chose among numbered channels, the number is a name for the modality too.
    numbers = [channel_key(m.source_channel) for m in modalities if m.source_channel is not None]
    found = find_cases(images, [modality.name for modality in modalities] + numbers)
    found += [_alone(name) for name in stored if name not in scans]
    found.sort(key=lambda case: (case.folder, case.name))
    return [UploadedCase(_source(case, filename), case, stored) for case in found]


def _alone(name: Name) -> CaseFiles:
    return CaseFiles(name[-1], name[:-1], {WHOLE: name})


def _judged(path: Path, head: bytes) -> Path | str:
    if not is_nifti(head):
        return _why_no_scan(head)
    if (size := path.stat().st_size) > LARGEST_SCAN:
        return Rejection.of_size(size, LARGEST_SCAN).message
    return path


def _unpacked(member: Member, place: Path) -> Path | str:
    data = member.content
    if member.tag is not None:
        return "It holds TFRecords, which have no geometry to give a mask. Give NIfTI files."
    if not isinstance(data, bytes):
        return why_unread(data)
    if not is_nifti(data):
        return _why_no_scan(data)
    # Compressed, so that a small archive cannot fill the disk.
    place.write_bytes(data if data.startswith(GZIP) else gzip.compress(data, compresslevel=1))
    return place


def _why_no_scan(data: bytes) -> str:
    if data.startswith(_PICTURES) and not other_format(data):
        return "It is a picture, and this model segments volumes. Give .nii or .nii.gz files."
    return why_not_nifti(data)


def _source(case: CaseFiles, filename: str) -> str:
    """A case of one file has that file's name."""
    if WHOLE in case.images and len(case.images) == 1:
        return format_name(case.images[WHOLE])
    if case.folder[-1:] == (case.name,):
        return format_name(case.folder)
    if all(file[-1].startswith(case.name) for file in case.images.values()):
        return format_name((*case.folder, case.name))
    return format_name(case.folder) or filename  # The files are named for their modalities alone.

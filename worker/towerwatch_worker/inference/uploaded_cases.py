"""The cases of an upload: one NIfTI file, or those that an archive's files make up."""

import gzip
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from towerwatch.wire.volumes import VolumeFacts
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.archives import is_archive, read_archive
from towerwatch_worker.importers.kinds import is_description
from towerwatch_worker.importers.members import Member, Name, Rejection, format_name, largest_scan
from towerwatch_worker.importers.volumes.description import read_modalities
from towerwatch_worker.inference.case_finding import find_cases
from towerwatch_worker.inference.uploads import head_of, why_unread
from towerwatch_worker.volumes.case_files import TRUTH_WORDS, WHOLE, CaseFiles, has_nifti_suffix
from towerwatch_worker.volumes.case_reading import read_case
from towerwatch_worker.volumes.geometry import Geometry
from towerwatch_worker.volumes.nifti import Scan, ScanError, read_header
from towerwatch_worker.volumes.signatures import GZIP, is_nifti, other_format, why_not_nifti
from towerwatch_worker.volumes.wanted import Wanted

_NOTES = (".json", ".csv", ".tsv", ".txt", ".md")
_TRUTH_FOLDER = re.compile(f"({'|'.join(TRUTH_WORDS)})(s|s?T[rs]|s?Val?)?", re.IGNORECASE)
_PICTURES = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"II*\0", b"MM\0*")

_Files = dict[Name, Path | str]
"""Where each lies, or why it cannot be used."""


@dataclass(frozen=True)
class UploadedCase:
    source: str
    files: CaseFiles
    wanted: Wanted
    stored: _Files

    def read(self) -> Scan:
        return read_case(self.files, self.wanted, self._content)

    def _content(self, name: Name) -> bytes:
        if isinstance(place := self.stored[name], str):
            raise ScanError(place)
        return place.read_bytes()


def uploaded_cases(
    path: Path, filename: str, facts: VolumeFacts, scratch: Path, advance: Callable[[float], None]
) -> list[UploadedCase]:
    """The same ones in the same order on every call, which lets an attempt go on from another."""
    head, name = head_of(path), (filename,)
    stored: _Files = {}
    with path.open("rb") as file:
        if is_nifti(head) or other_format(head) or has_nifti_suffix(name) or not is_archive(file):
            stored[name] = _judged(path, head)
            return [UploadedCase(filename, _sole_case(name, facts), Wanted.by(facts), stored)]
        # A case's files may lie far apart, and a compressed tar can only be read from its start.
        declared: dict[Name, list[str]] = {}
        for number, member in enumerate(read_archive(file, filename, advance)):
            if is_description(member.name):
                declared[member.name[:-1]] = _channel_names(member)
            elif not member.name[-1].lower().endswith(_NOTES):
                stored[member.name] = _unpacked(member, scratch / f"scan-{number}")
    cases = [
        UploadedCase(_source(case, filename), case, wanted, stored)
        for case, wanted in _cases(stored, declared, facts)
    ]
    return sorted(cases, key=lambda case: (case.files.folder, case.files.name, case.source))


def _sole_case(name: Name, facts: VolumeFacts) -> CaseFiles:
    """A file that is sent alone is a case even if it is named like a mask or a channel."""
    found = find_cases([name], Wanted.by(facts), facts.unread_modalities, lambda _: None)
    is_one_of_one = len(facts.modalities) == 1 and found and not found[0].numbered
    return found[0] if is_one_of_one else _alone(name)


def _cases(
    stored: _Files, declared: dict[Name, list[str]], facts: VolumeFacts
) -> Iterator[tuple[CaseFiles, Wanted]]:
    """A scan goes by the dataset.json that is nearest above it."""
    scans = defaultdict(list)
    for name, place in stored.items():
        if not (isinstance(place, Path) or has_nifti_suffix(name)):
            yield _alone(name), Wanted.by(facts)
        elif not any(map(_TRUTH_FOLDER.fullmatch, name[-2:-1])):
            above = (name[:depth] for depth in reversed(range(len(name))))
            scans[next((folder for folder in above if folder in declared), ())].append(name)
    for folder, own in scans.items():
        wanted = Wanted.by(facts, declared.get(folder, []))
        for case in find_cases(own, wanted, facts.unread_modalities, partial(_header, stored)):
            yield case, wanted


def _channel_names(member: Member) -> list[str]:
    if not isinstance(member.content, bytes):
        raise JobError(f"{format_name(member.name)} cannot be read. {why_unread(member.content)}")
    return read_modalities(member.content, format_name(member.name))


def _header(stored: _Files, name: Name) -> tuple[Geometry, int] | None:
    """A fault is for the case to report, when it is read."""
    try:
        return read_header(head_of(place)) if isinstance(place := stored[name], Path) else None
    except ScanError:
        return None


def _alone(name: Name) -> CaseFiles:
    return CaseFiles(name[-1], name[:-1], {WHOLE: name})


def _judged(path: Path, head: bytes) -> Path | str:
    if not is_nifti(head):
        return _why_no_scan(head)
    if (size := path.stat().st_size) > largest_scan():
        return Rejection.of_size(size, is_scan=True).message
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

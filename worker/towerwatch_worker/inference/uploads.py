"""The files of an upload that become items: itself, or what it holds if it is an archive."""

from collections.abc import Callable, Iterator
from pathlib import Path

from PIL import Image

from towerwatch_worker.importers.archives import is_archive, read_archive
from towerwatch_worker.importers.contents import members_in
from towerwatch_worker.importers.members import Link, Member, Rejection, format_name
from towerwatch_worker.importers.record_members import WHOLE
from towerwatch_worker.importers.tally import Tally
from towerwatch_worker.limits import in_force
from towerwatch_worker.pictures import PictureError, read_picture
from towerwatch_worker.volumes.signatures import is_nifti

_HEAD_BYTES = 1 << 16


def uploaded_members(
    path: Path, filename: str, advance: Callable[[float], None]
) -> Iterator[Member]:
    """The same ones in the same order on every call, which lets an attempt go on from another."""
    with path.open("rb") as file:
        if is_archive(file) and not is_nifti(head_of(path)):  # A .nii.gz starts like a .tar.gz.
            members = read_archive(file, filename, advance)
        else:
            size = path.stat().st_size
            members = members_in((filename,), file, size, lambda: None, Tally(size))
        yield from (member for member in members if member.content is not WHOLE)


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def source_of(member: Member) -> str:
    name = format_name(member.name)
    if member.tag is None:
        return name
    return member.tag.source or f"{name}, record {member.tag.number}"


def picture_of(member: Member) -> Image.Image | str:
    """Or why there is none."""
    if not isinstance(data := member.content, bytes):
        return why_unread(data)
    if is_nifti(data):
        return "It is a NIfTI scan, and this model classifies pictures. Choose a run on volumes."
    try:
        return read_picture(data, in_force().pixels)
    except PictureError as error:
        return Rejection.of_picture(error).message


def why_unread(content: Link | Rejection) -> str:
    if isinstance(content, Rejection):
        return content.message
    # To follow one, every file that has passed must be remembered.
    return f"It is a link to {format_name(content.target)}. Pack the file itself instead."

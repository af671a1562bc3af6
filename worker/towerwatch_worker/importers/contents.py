"""Turn one file of any source into members: itself, or the records that it holds."""

import io
from collections.abc import Callable, Iterator
from typing import IO

from towerwatch.formats.record_frames import HEAD_BYTES, records_opener
from towerwatch_worker.importers.members import LARGEST_FILE, LARGEST_SCAN, Member, Name, Rejection
from towerwatch_worker.importers.record_members import record_members
from towerwatch_worker.volumes.signatures import is_nifti

_CHUNK = 1 << 24


def members_in(
    name: Name, stream: IO[bytes], size: int, tick: Callable[[], None]
) -> Iterator[Member]:
    """`stream` is read once and never seeks. A file that is too large is left unread."""
    head = stream.read(min(size + 1, HEAD_BYTES))
    # TensorBoard's logs are TFRecords too, and lie about in many folders.
    if "tfevents" not in name[-1] and (opener := records_opener(head)):
        yield from record_members(name, opener(io.BufferedReader(_Rejoined(head, stream))), tick)
    elif size <= LARGEST_FILE:
        # Without a count, a zip's member that lies about its size is inflated in full.
        yield Member(name, head + stream.read(size + 1 - len(head)))
    elif size <= (limit := LARGEST_SCAN if is_nifti(head) else LARGEST_FILE):
        yield Member(name, _in_pieces(head, stream, size, tick))
    else:
        yield Member(name, Rejection.of_size(size, limit))


def _in_pieces(head: bytes, stream: IO[bytes], size: int, tick: Callable[[], None]) -> bytes:
    """So that a large file is held only once, and a stop need not await its end."""
    content = io.BytesIO()
    content.write(head)
    while content.write(stream.read(min(_CHUNK, size + 1 - content.tell()))):
        tick()
    return content.getvalue()


class _Rejoined(io.RawIOBase):
    """A stream, with the bytes put back that were read to tell its kind."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

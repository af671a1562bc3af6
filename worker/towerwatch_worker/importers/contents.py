"""Turn one file of any source into members: itself, or the records that it holds."""

import gzip
import io
from collections.abc import Callable, Iterator
from typing import IO

from towerwatch.formats.record_frames import HEAD_BYTES, records_opener
from towerwatch_worker.importers.members import Member, Name, Rejection, largest_scan
from towerwatch_worker.importers.record_members import record_members
from towerwatch_worker.importers.streams import counted, rejoined
from towerwatch_worker.importers.tally import Tally
from towerwatch_worker.limits import in_force
from towerwatch_worker.volumes.signatures import is_nifti

_CHUNK = 1 << 24


def members_in(
    name: Name, stream: IO[bytes], size: int, tick: Callable[[], None], tally: Tally
) -> Iterator[Member]:
    """`stream` is read once and never seeks. A file that is too large is left unread."""
    head = stream.read(min(size + 1, HEAD_BYTES))
    # TensorBoard's logs are TFRecords too, and lie about in many folders.
    if "tfevents" not in name[-1] and (opener := records_opener(head)):
        if isinstance(records := opener(rejoined(head, stream)), gzip.GzipFile):
            records = counted(records, tally.unpacked)
        yield from record_members(name, records, tick, tally)
    elif size <= in_force().file_bytes:
        # Without a count, a zip's member that lies about its size is inflated in full.
        yield Member(name, head + stream.read(size + 1 - len(head)))
    elif is_nifti(head) and size <= largest_scan():
        yield Member(name, _in_pieces(head, stream, size, tick))
    else:
        yield Member(name, Rejection.of_size(size, is_scan=is_nifti(head)))


def _in_pieces(head: bytes, stream: IO[bytes], size: int, tick: Callable[[], None]) -> bytes:
    """So that a large file is held only once, and a stop need not await its end."""
    content = io.BytesIO()
    content.write(head)
    while content.write(stream.read(min(_CHUNK, size + 1 - content.tell()))):
        tick()
    return content.getvalue()

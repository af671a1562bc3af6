"""Decode every file into the spool, on all cores, with only a few files in memory at a time."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from towerwatch.formats.shards import encode_record
from towerwatch_worker.child.context import JobInterruptedError
from towerwatch_worker.importers.members import Link, Member, Name, RecordTag, Rejection
from towerwatch_worker.importers.spool import Pixels, Spool, Spooled, SpooledTable
from towerwatch_worker.pictures import PictureError, fit_within, read_picture

_BATCH_FILES, _BATCH_BYTES = 256, 1 << 20

Decoded = Spooled | SpooledTable | Link | Rejection
_Converted = tuple[Pixels, bytes] | bytes | Link | Rejection


def decode_members(
    members: Iterable[Member],
    spool: Spool,
    max_side: int,
    is_table: Callable[[Name], bool],
    threads: int,
    stop: threading.Event,
) -> Generator[tuple[Name, RecordTag | None, Decoded], None, None]:
    """What became of each member, in the members' order."""
    waiting: deque[Future[list[tuple[Name, RecordTag | None, _Converted]]]] = deque()

    def convert(batch: list[Member]) -> list[tuple[Name, RecordTag | None, _Converted]]:
        converted = []
        for member in batch:
            if stop.is_set():
                raise JobInterruptedError
            content = member.content
            as_it_is = member.tag is None and is_table(member.name)
            result = content if as_it_is else _convert(content, max_side)
            converted.append((member.name, member.tag, result))
        return converted

    def collect(leaving: int) -> Iterator[tuple[Name, RecordTag | None, Decoded]]:
        while len(waiting) > leaving:
            for name, tag, result in waiting.popleft().result():
                yield name, tag, _spooled(result, spool)

    # Threads are enough: Pillow decodes, resizes and encodes without the interpreter's lock.
    with ThreadPoolExecutor(threads, thread_name_prefix="decode") as pool:
        for batch in _batches(members):
            waiting.append(pool.submit(convert, batch))
            yield from collect(leaving=2 * threads)
        yield from collect(leaving=0)


def _spooled(result: _Converted, spool: Spool) -> Decoded:
    if isinstance(result, bytes):
        return spool.add_table(result)
    return spool.add(*result) if isinstance(result, tuple) else result


def _batches(members: Iterable[Member]) -> Iterator[list[Member]]:
    batch: list[Member] = []
    size = 0
    for member in members:
        batch.append(member)
        size += len(member.content) if isinstance(member.content, bytes) else 0
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _convert(content: bytes | Link | Rejection, max_side: int) -> _Converted:
    if not isinstance(content, bytes):
        return content
    try:
        picture = fit_within(read_picture(content), max_side)
    except PictureError as error:
        return Rejection(error.fault, str(error))
    # A JPEG that needed no change is its own best record, unless it is mostly metadata or a video.
    raw_size = picture.width * picture.height * len(picture.getbands())
    as_it_is = picture.format == "JPEG" and len(content) < raw_size
    return Pixels.of(picture), encode_record(picture, content if as_it_is else None)

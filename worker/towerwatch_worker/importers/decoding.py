"""Decode every file into the spool, on all cores, with only a few files in memory at a time."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from PIL import Image

from towerwatch.formats.shards import encode_record
from towerwatch_worker.child.context import JobInterruptedError
from towerwatch_worker.importers.conversion import Converted, convert
from towerwatch_worker.importers.decoder_processes import DecoderProcesses
from towerwatch_worker.importers.inventory import Decoded
from towerwatch_worker.importers.kinds import OTHER_FORMAT, belongs_to_volumes
from towerwatch_worker.importers.members import (
    Member,
    Name,
    RecordTag,
    Rejection,
    format_name,
)
from towerwatch_worker.importers.spool import Spool, Spooled
from towerwatch_worker.limits import in_force
from towerwatch_worker.pictures import PictureError
from towerwatch_worker.volumes.signatures import other_format

_BATCH_FILES, _BATCH_BYTES = 256, 1 << 20
_HUGE_BYTES = 256 << 20
"""Nothing is read ahead of a larger file."""
_MANY_FILES = 64
"""A batch with fewer has files so large that Pillow mostly works without the interpreter's lock."""
_FILES_BEFORE_PROCESSES = 4096
"""Starting them takes about as long as decoding a thousand tiny pictures."""
_MOST_PROCESSES = 8
"""One thread reads the files, and cannot feed more."""

Outcome = tuple[Name, RecordTag | None, Decoded]
_Converter = Callable[[Sequence[bytes], str], Iterator[Converted]]


def decode_members(
    members: Iterable[Member],
    spool: Spool,
    max_side: int,
    is_table: Callable[[Name], bool],
    threads: int,
    stop: threading.Event,
) -> Generator[Outcome, None, None]:
    """What became of each member, in the members' order."""
    processes = DecoderProcesses(min(threads, _MOST_PROCESSES), max_side, stop)

    def convert_here(contents: Sequence[bytes], _: str) -> Iterator[Converted]:
        for content in contents:
            if stop.is_set():
                raise JobInterruptedError
            yield convert(content, max_side, in_force().pixels)

    waiting: deque[Future[list[Outcome]]] = deque()
    seen = 0
    with closing(processes), ThreadPoolExecutor(threads, thread_name_prefix="decode") as pool:
        for batch in _batches(members):
            pays = threads > 1 and seen >= _FILES_BEFORE_PROCESSES and len(batch) >= _MANY_FILES
            converter = processes.convert if pays else convert_here
            waiting.append(pool.submit(_decode, batch, converter, is_table, spool))
            seen += len(batch)
            last = batch[-1].content
            is_huge = isinstance(last, bytes) and len(last) > _HUGE_BYTES
            while len(waiting) > (0 if is_huge else 2 * threads):
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()


def _decode(
    batch: list[Member], converter: _Converter, is_table: Callable[[Name], bool], spool: Spool
) -> list[Outcome]:
    decoded: dict[int, Decoded] = {}
    pictures: dict[int, bytes] = {}
    for number, member in enumerate(batch):
        if not isinstance(member.content, bytes):
            decoded[number] = member.content
        elif member.tag is None and is_table(member.name):
            decoded[number] = spool.add_table(member.content)
        elif belongs_to_volumes(member):
            decoded[number] = spool.add_scan(member.content)
        else:
            pictures[number] = member.content
    results = converter(list(pictures.values()), _span(batch))
    for number, result in zip(pictures, results, strict=True):
        decoded[number] = _spooled(result, pictures[number], spool)
    return [(member.name, member.tag, decoded[number]) for number, member in enumerate(batch)]


def _spooled(result: Converted, content: bytes, spool: Spool) -> Spooled | Rejection:
    if isinstance(result, PictureError):
        if remedy := other_format(content):
            return Rejection(OTHER_FORMAT, remedy)
        return Rejection.of_picture(result)
    pixels = result.pixels
    mode = "L" if pixels.grey else "RGB"
    picture = Image.frombytes(mode, (pixels.width, pixels.height), result.raw)
    return spool.add(pixels, encode_record(picture, content if result.is_own_record else None))


def _span(batch: list[Member]) -> str:
    first, last = (
        format_name(member.name) + (f", record {member.tag.number}" if member.tag else "")
        for member in (batch[0], batch[-1])
    )
    return f"the files from {first} to {last}"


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

"""A decoder process: convert each batch of files that the job sends, until the job ends."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

from towerwatch_worker.importers.conversion import Converted, convert, ignore_pillows_remarks
from towerwatch_worker.pictures import PictureError

_REPLY_BYTES = 1 << 20


def _serve(job: Connection, max_side: int, most_pixels: int) -> None:
    ignore_pillows_remarks()
    with suppress(EOFError, ConnectionError):  # The job has ended.
        while True:
            for reply in _replies(
                convert(content, max_side, most_pixels) for content in job.recv()
            ):
                job.send(reply)


def _replies(results: Iterable[Converted]) -> Iterator[list[Converted]]:
    """Bounded in bytes, since a small file can make many pixels."""
    reply, size = [], 0
    for result in results:
        reply.append(result)
        size += 0 if isinstance(result, PictureError) else len(result.raw)
        if size >= _REPLY_BYTES:
            yield reply
            reply, size = [], 0
    if reply:
        yield reply


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), max_side=int(sys.argv[2]), most_pixels=int(sys.argv[3]))

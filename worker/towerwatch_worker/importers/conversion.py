"""Turn files into records. Run as a program, this is a decoder process, so it imports little."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

from towerwatch.formats.shards import encode_record
from towerwatch_worker.importers.spool import Pixels
from towerwatch_worker.pictures import PictureError, fit_within, read_picture

_REPLY_BYTES = 1 << 20

Converted = tuple[Pixels, bytes] | PictureError
"""A picture and its record, or why there is none."""


def convert(content: bytes, max_side: int) -> Converted:
    try:
        picture = fit_within(read_picture(content), max_side)
    except PictureError as error:
        return PictureError(error.fault, str(error))  # Without the frames, which hold the pixels.
    # A JPEG that needed no change is its own best record, unless it is mostly metadata or a video.
    raw_size = picture.width * picture.height * len(picture.getbands())
    as_it_is = picture.format == "JPEG" and len(content) < raw_size
    return Pixels.of(picture), encode_record(picture, content if as_it_is else None)


def ignore_pillows_remarks() -> None:
    """Those on odd metadata name no file, and would fill the log."""
    warnings.filterwarnings("ignore", module=r"PIL\.")


def _serve(job: Connection, max_side: int) -> None:
    ignore_pillows_remarks()
    with suppress(EOFError, ConnectionError):  # The job has ended.
        while True:
            for reply in _replies(convert(content, max_side) for content in job.recv()):
                job.send(reply)


def _replies(results: Iterable[Converted]) -> Iterator[list[Converted]]:
    """Bounded in bytes, since a small file can make a large record."""
    reply, size = [], 0
    for result in results:
        reply.append(result)
        size += 0 if isinstance(result, PictureError) else len(result[1])
        if size >= _REPLY_BYTES:
            yield reply
            reply, size = [], 0
    if reply:
        yield reply


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), max_side=int(sys.argv[2]))

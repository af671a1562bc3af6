"""Read a spool's journal in batches, and remember how far it has been delivered."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from towerwatch.tracking.spool import CURSOR, SEGMENTS, write_whole

_POINTS = re.compile(rb'(?:\["points",.*\n)+')
_log = logging.getLogger("towerwatch")


@dataclass(frozen=True)
class Batch:
    """Entries of points that follow each other, or one entry of another kind."""

    id: str
    entries: list[list[Any]]


class Cursor(BaseModel):
    opened: bool = False
    """Whether the server has been told to create or to reopen the run."""
    spans: dict[str, tuple[int, int]] = {}
    """By segment: the end of what was delivered, and of what may have been.

    A batch whose reply was lost has to be sent again as it was, since its id stands for it.
    """


class Reader:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            self.cursor = Cursor.model_validate_json((folder / CURSOR).read_bytes())
        except (FileNotFoundError, ValidationError):
            self.cursor = Cursor()

    def save(self) -> None:
        # On a full disk, going on from memory is what makes room.
        with suppress(OSError):
            write_whole(self._folder / CURSOR, self.cursor.model_dump_json())

    def batches(self) -> Iterator[Batch]:
        """What is there now. Asking for the next batch says that the last was delivered."""
        segments = sorted(self._folder.glob(SEGMENTS))
        newest = {_writer(segment): segment for segment in segments}
        for segment in segments:
            yield from self._of_segment(segment)
            if segment != newest[_writer(segment)]:
                segment.unlink()
                self.cursor.spans.pop(segment.name, None)

    def _of_segment(self, segment: Path) -> Iterator[Batch]:
        spans, size = self.cursor.spans, segment.stat().st_size
        start, end = spans.get(segment.name, (0, 0))
        while start < size and (lines := _lines(segment, start, end if end > start else size)):
            end = start + len(lines)
            spans[segment.name] = start, end
            self.save()
            if entries := _parsed(lines, segment):
                yield Batch(f"{segment.stem}:{start}-{end}", entries)
            spans[segment.name] = (start := end), end
            self.save()


def _writer(segment: Path) -> str:
    return segment.stem.rpartition("-")[0]


def _lines(segment: Path, start: int, end: int) -> bytes:
    """The whole lines of one batch."""
    with segment.open("rb") as file:
        file.seek(start)
        text = file.read(end - start)
    if points := _POINTS.match(text):
        return points[0]
    return text[: text.find(b"\n") + 1]


def _parsed(lines: bytes, segment: Path) -> list[list[Any]]:
    each = lines[:-1].split(b"\n")
    if len(each) > 1:  # Points, which are parsed several times faster in one go.
        with suppress(ValueError):
            return list(from_json(b"[%b]" % b",".join(each)))
    entries = []
    for line in each:
        try:
            entries.append(json.loads(line))
        except ValueError:  # A power cut can leave anything at the end of a file.
            _log.warning("towerwatch: A line of %s is damaged, and is left out.", segment)
    return entries

"""Keep a long reply on disk for a client, which may be too slow to hold a transaction open for."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from fastapi import Response
from fastapi.responses import StreamingResponse

_IN_MEMORY_BYTES = 8 << 20
_PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Spool:
    file: IO[bytes]
    size: int

    @classmethod
    def of(cls, pieces: Iterable[bytes | memoryview], folder: Path) -> Self:
        # It has no name on disk, so it goes when the reply is dropped, however that happens.
        file = tempfile.SpooledTemporaryFile(_IN_MEMORY_BYTES, dir=str(folder))  # noqa: SIM115
        return cls(file, sum(map(file.write, pieces)))

    def pieces(self, size: int = _PIECE_BYTES) -> Iterator[bytes]:
        self.file.seek(0)
        while data := self.file.read(size):
            yield data

    def reply(self, media_type: str, start: bytes = b"") -> Response:
        """It closes the file."""

        def body() -> Iterator[bytes]:
            with self.file:
                yield start
                yield from self.pieces()

        if self.size <= _PIECE_BYTES:  # Each piece of a stream is a trip to a thread.
            return Response(b"".join(body()), media_type=media_type)
        length = {"Content-Length": str(len(start) + self.size)}
        return StreamingResponse(body(), headers=length, media_type=media_type)

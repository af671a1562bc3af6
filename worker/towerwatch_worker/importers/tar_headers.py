"""A tar's headers, read with the checks that tarfile leaves out."""

import tarfile
from typing import IO, Any, Self

from towerwatch_worker.importers.tally import Tally

_MOST_BYTES = 1 << 20
"""Of one member's long names, attributes and map of holes, which tarfile reads into memory."""
_MOST_GLOBAL_ATTRIBUTES = 64


class CheckedHeader(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        holder: Any = archive
        stream = holder.fileobj
        if not isinstance(stream, _Rationed):  # A header that extends another is read within it.
            holder.fileobj = _Rationed(stream)
        try:
            header = super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        # tarfile takes a damaged or missing header for the end, and would lose the rest in silence.
        except (tarfile.HeaderError, RecursionError, IndexError, ValueError) as error:
            raise tarfile.ReadError(f"{error} at byte {archive.offset:,}") from error
        finally:
            holder.fileobj = stream
        if header.size < 0 or len(archive.pax_headers) > _MOST_GLOBAL_ATTRIBUTES:
            raise tarfile.ReadError(f"a senseless header at byte {header.offset:,}")
        return header


def count_header(header: tarfile.TarInfo, tally: Tally) -> None:
    """A sparse member counts with its holes, which are read as zeros."""
    tally.member(header.offset_data - header.offset + header.size)


class _Rationed:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._left = stream, _MOST_BYTES
        self.tell = stream.tell

    def read(self, count: int) -> bytes:
        if not 0 <= count <= self._left:
            raise tarfile.ReadError(f"a member's header has over {_MOST_BYTES >> 20} MiB")
        self._left -= count
        return self._stream.read(count)

"""Send a folder or a file as a stream of bytes, with no copy on disk or in memory."""

import os
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from towerwatch.connection import TowerwatchError
from towerwatch_cli.output import remark
from towerwatch_cli.progress import transfer_bar

_CHUNK = 1 << 20


@dataclass(frozen=True)
class Parcel:
    filename: str
    size: int
    """Near enough for a progress bar, and never too much."""
    chunks: Iterator[bytes]


def parcel_of(path: Path) -> Parcel:
    name = os.fsencode(path.resolve().name).decode(errors="replace") or "folder"
    if not path.is_dir():
        if path.suffix.lower() in (".csv", ".tsv"):  # Its folder could be anything, even a home.
            raise TowerwatchError(
                "A manifest is uploaded with its pictures. Name the folder that holds both, and "
                f"add --manifest {path.name} if there are other tables."
            )
        return Parcel(name, path.stat().st_size, _read(path))
    files = list(_files_under(path, frozenset()))
    if not files:
        raise TowerwatchError(f"{path} holds no files.")
    return parcel_of_files(name, path, files)


def parcel_of_several(paths: Sequence[Path]) -> Parcel:
    """Files and folders, named from the current folder, or else from the nearest with all."""
    if len(paths) == 1:
        return parcel_of(paths[0])
    # Not `resolve`, which would put a link's target in place of the name that was given.
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
    root = Path(os.path.commonpath([path.parent for path in whole]))
    root = Path.cwd() if root.is_relative_to(Path.cwd()) else root
    files = [f for p in whole for f in (_files_under(p, frozenset()) if p.is_dir() else [p])]
    return parcel_of_files("files", root, list(dict.fromkeys(files)))


def parcel_of_files(name: str, root: Path, files: list[Path]) -> Parcel:
    size = sum(tarfile.BLOCKSIZE + _padded(file.stat().st_size) for file in files)
    return Parcel(f"{name}.tar", size, _coalesced(_tar(root, files)))


def with_progress(parcel: Parcel) -> Iterator[bytes]:
    with transfer_bar() as bar:
        task = bar.add_task("uploading", total=parcel.size)
        for chunk in parcel.chunks:
            yield chunk
            bar.advance(task, len(chunk))


def _files_under(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """Links are followed, since data sets are often made of them, but not round in a circle."""
    real = folder.resolve()
    if real in above:
        return
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):  # The import would skip it, and .git can be large.
            continue
        if entry.is_dir():
            yield from _files_under(entry, above | {real})
        elif entry.is_file():
            yield entry
        else:
            remark(f"Left out {entry}: it is a broken link, or not an ordinary file.")


def _tar(root: Path, files: list[Path]) -> Iterator[bytes]:
    # tarfile can only write into a file object, and an upload has to pull.
    for file in files:
        header = tarfile.TarInfo(file.relative_to(root).as_posix())
        header.size = file.stat().st_size
        yield header.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")
        sent = 0
        for chunk in _read(file):
            sent += len(chunk)
            yield chunk
        if sent != header.size:
            raise TowerwatchError(f"{file} changed while it was being sent. Try again.")
        yield bytes(_padded(sent) - sent)
    yield bytes(2 * tarfile.BLOCKSIZE)


def _read(file: Path) -> Iterator[bytes]:
    try:
        with file.open("rb") as stream:
            while chunk := stream.read(_CHUNK):
                yield chunk
    except OSError as error:  # httpx would report it as a fault of the network
        raise TowerwatchError(f"Cannot read {file}: {error.strerror}.") from error


def _coalesced(pieces: Iterator[bytes]) -> Iterator[bytes]:
    buffer = bytearray()
    for piece in pieces:
        buffer += piece
        if len(buffer) >= _CHUNK:
            yield bytes(buffer)
            buffer.clear()
    yield bytes(buffer)


def _padded(size: int) -> int:
    return size + -size % tarfile.BLOCKSIZE

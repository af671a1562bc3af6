"""Read the files of a folder in one of the worker's data roots."""

import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from towerwatch_worker.importers.contents import members_in
from towerwatch_worker.importers.data_roots import DataRoots
from towerwatch_worker.importers.members import Member, Name, Rejection, is_junk, parse_name
from towerwatch_worker.importers.tally import Tally


@dataclass(frozen=True, slots=True)
class _File:
    name: Name
    real: str
    size: int


def folder_members(
    roots: DataRoots, folder: Path, advance: Callable[[float], None]
) -> Iterator[Member]:
    """Links are followed while they stay in the roots. `advance` hears the share of bytes read."""
    # Walking twice costs little beside reading, and no list of the files need be kept.
    total, done, listed = 1, 0, Tally(0)
    for found in _walk(roots, (folder,), (), roots.names_in(folder)):
        advance(0)
        listed.member()
        total += found.size if isinstance(found, _File) else 0

    tally = Tally(total)

    def ticker(stream: IO[bytes], before: int) -> Callable[[], None]:
        return lambda: advance(min(1, (before + stream.tell()) / total))

    for file in _walk(roots, (folder,), (), roots.names_in(folder)):
        advance(min(1, done / total))
        if isinstance(file, Member):
            yield file
            continue
        tally.member(file.size)
        try:
            with roots.open_file(Path(file.real)) as stream:
                yield from members_in(file.name, stream, file.size, ticker(stream, done), tally)
        except OSError as error:
            yield _inaccessible(file.name, error)
        done += file.size


def _walk(
    roots: DataRoots, trail: tuple[Path, ...], folder: Name, entries: list[str]
) -> Iterator[_File | Member]:
    for entry in entries:
        name = (*folder, *parse_name(entry))
        if is_junk(name):
            continue
        try:
            real = trail[-1] / entry
            if stat.S_ISLNK((status := real.lstat()).st_mode):
                real = roots.resolve(real)
                status = real.lstat()
            if not stat.S_ISDIR(status.st_mode):
                yield _File(name, str(real), status.st_size)
            # A link to a folder above would go round in a circle, or bring in its neighbours.
            elif any(above.is_relative_to(real) for above in trail):
                yield Member(name, Rejection("broken_link", "It is a link to a folder above it."))
            elif not is_junk((*name, "file")):
                yield from _walk(roots, (*trail, real), name, roots.names_in(real))
        except OSError as error:
            yield _inaccessible(name, error)


def _inaccessible(name: Name, error: OSError) -> Member:
    return Member(name, Rejection("inaccessible", f"It cannot be read: {error.strerror}."))

"""Find the picture that a manifest's row means, though the files have moved since."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote, urlsplit

from towerwatch_worker.importers.members import Name, parse_name


def path_in(cell: str) -> Name:
    """An address stands for its path. Nothing is ever fetched."""
    if cell.lower().startswith(("http://", "https://", "file://")):
        try:
            return parse_name(unquote(urlsplit(cell).path))
        except ValueError:
            return ()
    return parse_name(cell)


class Pictures:
    """The names of all pictures, readable or not."""

    def __init__(self, names: Iterable[Name]) -> None:
        self.names = set(names)

    def matching(self, path: Name, beside: Name, shared: int) -> list[Name]:
        """The pictures whose names share the longest ending with `path`.

        `beside` is the manifest's folder. All its paths start with the same `shared` folders.
        """
        for exact in (parse_name("/".join((*beside, *path))), path):
            if exact in self.names:
                return [exact]
        folded = _folded(path)
        for dropped in range(len(path)):
            if found := self._endings.get(folded[dropped:]):
                kept = path[dropped:]
                found = [name for name in found if name[-len(kept) :] == kept] or found
                return sorted(
                    name
                    for name in found
                    if (dropped <= shared or len(name) - len(kept) <= len(beside))
                    and not (dropped and self._lies_elsewhere(folded[dropped - 1], name))
                )
        return []

    def _lies_elsewhere(self, folder: str, name: Name) -> bool:
        """`old/cat/1.jpg` is missing if there is a `cat` without it. It is not `dog/1.jpg`."""
        return folder in self._folders and folder not in _folded(name)

    @cached_property
    def _folders(self) -> set[str]:
        return {part.casefold() for name in self.names for part in name[:-1]}

    @cached_property
    def _endings(self) -> dict[Name, list[Name]]:
        """Case is ignored, as on Windows. The extension may be left out, as it is from an id."""
        endings = defaultdict(list)
        for name in self.names:
            *folders, file = _folded(name)
            for last in {file, file.rpartition(".")[0] or file}:
                for start in range(len(name)):
                    endings[*folders[start:], last].append(name)
        return endings


def _folded(name: Name) -> Name:
    return tuple(part.casefold() for part in name)

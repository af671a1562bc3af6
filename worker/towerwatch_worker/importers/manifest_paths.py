"""Find the picture that a manifest's row means, though the files have moved since."""

from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse
from urllib.parse import unquote, urlsplit

from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.ledger import name_from, name_key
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

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self.ledger = inventory.ledger

    def __iter__(self) -> Iterator[Name]:
        return filterfalse(self._inventory.is_hidden, self._inventory.files.pictures())

    def __contains__(self, name: Name) -> bool:
        return self._inventory.files.has_picture(name) and not self._inventory.is_hidden(name)

    @cached_property
    def count(self) -> int:
        return sum(1 for _ in self)

    def matching(self, path: Name, beside: Name, shared: int) -> list[Name]:
        """The pictures whose names share the longest ending with `path`.

        `beside` is the manifest's folder. All its paths start with the same `shared` folders.
        """
        for exact in (parse_name("/".join((*beside, *path))), path) if beside else (path,):
            if len(exact) <= self._depth and exact in self:
                return [exact]
        folded = _folded(path)
        for dropped in range(max(0, len(path) - self._depth), len(path)):
            if found := self._ending_in(folded[dropped:]):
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
    def _depth(self) -> int:
        """No longer path need be looked up."""
        return max(map(len, self), default=0)

    @cached_property
    def _folders(self) -> set[str]:
        return {part.casefold() for name in self for part in name[:-1]}

    def _ending_in(self, ending: Name) -> list[Name]:
        # Backwards, the names with one ending are neighbours.
        key = name_key(ending[::-1])
        query = f"SELECT name FROM {self._endings} WHERE backwards >= ? AND backwards < ?"
        rows = self.ledger.execute(query, (key, key + b"\1"))
        return [name_from(name) for (name,) in rows]

    @cached_property
    def _endings(self) -> str:
        """Case is ignored, as on Windows. The extension may be left out, as it is from an id."""

        def rows() -> Iterator[tuple[bytes, bytes]]:
            for name in self:
                file, *folders = _folded(name[::-1])
                for last in {file, file.rpartition(".")[0] or file}:
                    yield name_key((last, *folders)), name_key(name)

        table = self.ledger.new_table("backwards, name", key="backwards, name")
        self.ledger.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows())
        return table


def _folded(name: Name) -> Name:
    return tuple(map(str.casefold, name))

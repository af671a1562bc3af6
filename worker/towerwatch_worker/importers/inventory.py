"""Settle what each name stands for in the end, given links and names that come twice."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from towerwatch_worker.importers.decoding import Decoded
from towerwatch_worker.importers.members import (
    Link,
    Name,
    RecordTag,
    Rejection,
    common_folder,
    format_name,
    has_picture_suffix,
    is_hidden,
)
from towerwatch_worker.importers.spool import Spooled, SpooledTable

_LONGEST_CHAIN = 40
"""As on Linux. A longer chain of links is taken for a loop."""

REPLACED = Rejection("repeated_name", "Different files have this name. The last one is used.")
_TABLE = Rejection("not_a_picture", "It is a table.")


@dataclass(frozen=True)
class Inventory:
    files: dict[Name, Spooled | Rejection]
    replaced: set[Name]
    """Names that stood for another picture before. The last wins, as it would on unpacking."""
    tables: dict[Name, SpooledTable]
    records: dict[Name, list[tuple[RecordTag, Spooled | Rejection]]]

    def pictures(self) -> Iterator[Name]:
        """Broken ones too: a class of nothing else must not change how the rest is read."""
        for name, file in self.files.items():
            if isinstance(file, Spooled) or has_picture_suffix(name):
                yield name

    def source(self, name: Name) -> str:
        """A file's name without the folders that wrap everything."""
        return format_name(name[len(self._wrapping) :])

    def is_hidden(self, name: Name) -> bool:
        return any(map(is_hidden, name[len(self._wrapping) :]))

    @cached_property
    def _wrapping(self) -> Name:
        return common_folder(list(self.files))


def take_inventory(decoded: Iterable[tuple[Name, RecordTag | None, Decoded]]) -> Inventory:
    contents: dict[Name, Decoded] = {}
    replaced = set()
    records: dict[Name, list[tuple[RecordTag, Spooled | Rejection]]] = {}
    for name, tag, content in decoded:
        if tag is not None:
            assert isinstance(content, Spooled | Rejection)
            if tag.number == 1:
                records[name] = []
            records[name].append((tag, content))
            continue
        earlier = contents.get(name)
        is_hard_link = isinstance(content, Link) and content.hard
        latest = _target(content, contents) if is_hard_link else content
        if isinstance(earlier, Spooled) and not (
            isinstance(latest, Spooled) and latest.pixels == earlier.pixels
        ):
            replaced.add(name)
        contents[name] = latest
    ends = {name: _followed(content, contents) for name, content in contents.items()}
    tables = {name: end for name, end in ends.items() if isinstance(end, SpooledTable)}
    files = {name: _TABLE if isinstance(end, SpooledTable) else end for name, end in ends.items()}
    return Inventory(files, replaced, tables, records)


def _target(content: Decoded, contents: dict[Name, Decoded]) -> Decoded:
    """Links are only ever looked up among the members, so none can lead out of the archive."""
    if not isinstance(content, Link):
        return content
    return contents.get(content.target) or Rejection(
        "broken_link",
        f"It is a link to {format_name(content.target)}, which is not a file in the archive.",
    )


def _followed(
    content: Decoded, contents: dict[Name, Decoded]
) -> Spooled | SpooledTable | Rejection:
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(content, Link):
            return content
        content = _target(content, contents)
    return Rejection("broken_link", "It is part of a loop of links.")

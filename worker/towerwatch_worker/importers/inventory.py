"""Settle what each name stands for in the end, given links and names that come twice."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from towerwatch_worker.importers.file_table import FileTable, RecordTable
from towerwatch_worker.importers.ledger import Ledger
from towerwatch_worker.importers.members import (
    Link,
    Name,
    RecordTag,
    Rejection,
    common_folder,
    format_name,
    is_hidden,
)
from towerwatch_worker.importers.spool import Spooled, SpooledScan, SpooledTable

Decoded = Spooled | SpooledTable | SpooledScan | Link | Rejection

_LONGEST_CHAIN = 40
"""As on Linux. A longer chain of links is taken for a loop."""

REPLACED = Rejection("repeated_name", "Different files have this name. The last one is used.")
_TABLE = Rejection("not_a_picture", "It is a table.")
VOLUME = Rejection("not_a_picture", "It belongs to a data set of volumes.")
_LOOP = Rejection("broken_link", "It is part of a loop of links.")


@dataclass(frozen=True)
class Inventory:
    ledger: Ledger
    files: FileTable
    replaced: set[Name]
    """Names that stood for another picture before. The last wins, as it would on unpacking."""
    tables: dict[Name, SpooledTable]
    records: RecordTable
    scans: dict[Name, SpooledScan] = field(default_factory=dict)
    volume_records: dict[Name, dict[int, SpooledScan]] = field(default_factory=dict)
    """By file and number. Like `scans`, they are among the rejections too."""

    def source(self, name: Name) -> str:
        """A file's name without the folders that wrap everything."""
        return format_name(name[len(self._wrapping) :])

    def is_hidden(self, name: Name) -> bool:
        return any(map(is_hidden, name[len(self._wrapping) :]))

    @cached_property
    def _wrapping(self) -> Name:
        return common_folder(self.files)


class _Contents:
    """Each name's latest content. Tables, scans and open links are few, and stay in memory."""

    def __init__(self, files: FileTable) -> None:
        self._files = files
        self.others: dict[Name, SpooledTable | SpooledScan | Link] = {}

    def get(self, name: Name) -> Decoded | None:
        return self.others.get(name) or self._files.get(name)

    def put(self, name: Name, content: Decoded) -> None:
        if isinstance(content, SpooledTable | SpooledScan | Link):
            self.others[name] = content
        else:
            self.others.pop(name, None)
            self._files.put(name, content)


def take_inventory(
    decoded: Iterable[tuple[Name, RecordTag | None, Decoded]], ledger: Ledger
) -> Inventory:
    inventory = Inventory(ledger, FileTable(ledger), set(), {}, RecordTable(ledger))
    contents = _Contents(inventory.files)
    for name, tag, content in decoded:
        if tag is not None:
            _add_record(inventory, name, tag, content)
            continue
        earlier = contents.get(name)
        is_hard_link = isinstance(content, Link) and content.hard
        latest = _target(content, contents) if is_hard_link else content
        if isinstance(earlier, Spooled) and not (
            isinstance(latest, Spooled) and latest.pixels == earlier.pixels
        ):
            inventory.replaced.add(name)
        if isinstance(earlier, SpooledScan) and latest != earlier:
            inventory.replaced.add(name)
        contents.put(name, latest)
    for name, other in contents.others.items():
        end = _followed(other, contents)
        if isinstance(end, SpooledTable):
            inventory.tables[name], end = end, _TABLE
        elif isinstance(end, SpooledScan):
            inventory.scans[name], end = end, VOLUME
        inventory.files.put(name, end)
    return inventory


def _add_record(inventory: Inventory, name: Name, tag: RecordTag, content: Decoded) -> None:
    if tag.number == 1:
        inventory.volume_records.pop(name, None)
    if isinstance(content, SpooledScan):
        inventory.volume_records.setdefault(name, {})[tag.number], content = content, VOLUME
    assert isinstance(content, Spooled | Rejection)
    inventory.records.add(name, tag, content)


def _target(content: Decoded, contents: _Contents) -> Decoded:
    """Links are only ever looked up among the members, so none can lead out of the archive."""
    if not isinstance(content, Link):
        return content
    return contents.get(content.target) or Rejection(
        "broken_link",
        f"It is a link to {format_name(content.target)}, which is not a file in the archive.",
    )


def _followed(
    content: Decoded, contents: _Contents
) -> Spooled | SpooledTable | SpooledScan | Rejection:
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(content, Link):
            return content
        content = _target(content, contents)
    return _LOOP

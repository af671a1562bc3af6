"""Settle what each name stands for in the end, given links and names that come twice."""

from collections.abc import Iterable
from dataclasses import dataclass

from towerwatch_worker.importers.members import Link, Name, Rejection, format_name
from towerwatch_worker.importers.spool import Spooled

_LONGEST_CHAIN = 40
"""As on Linux. A longer chain of links is taken for a loop."""

_Content = Spooled | Link | Rejection


@dataclass(frozen=True)
class Inventory:
    files: dict[Name, Spooled | Rejection]
    replaced: set[Name]
    """Names that stood for another picture before. The last wins, as it would on unpacking."""


def take_inventory(decoded: Iterable[tuple[Name, _Content]]) -> Inventory:
    contents: dict[Name, _Content] = {}
    replaced = set()
    for name, content in decoded:
        earlier = contents.get(name)
        is_hard_link = isinstance(content, Link) and content.hard
        latest = _target(content, contents) if is_hard_link else content
        if isinstance(earlier, Spooled) and not (
            isinstance(latest, Spooled) and latest.pixels == earlier.pixels
        ):
            replaced.add(name)
        contents[name] = latest
    files = {name: _followed(content, contents) for name, content in contents.items()}
    return Inventory(files, replaced)


def _target(content: _Content, contents: dict[Name, _Content]) -> _Content:
    """Links are only ever looked up among the members, so none can lead out of the archive."""
    if not isinstance(content, Link):
        return content
    return contents.get(content.target) or Rejection(
        "broken_link",
        f"It is a link to {format_name(content.target)}, which is not a file in the archive.",
    )


def _followed(content: _Content, contents: dict[Name, _Content]) -> Spooled | Rejection:
    for _ in range(_LONGEST_CHAIN):
        if not isinstance(content, Link):
            return content
        content = _target(content, contents)
    return Rejection("broken_link", "It is part of a loop of links.")

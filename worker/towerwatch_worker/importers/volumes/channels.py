"""Settle which of the files' modalities become the data set's channels, and under what names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from towerwatch.modalities import modality_key, placeholder
from towerwatch_worker.child.context import JobError
from towerwatch_worker.volumes.wanted import Wanted

_MOST_UNREAD = 32
"""Every case may have a file with a name of its own."""


@dataclass(frozen=True)
class Channel:
    name: str
    found_as: str
    """What the files or dataset.json call it."""
    source_channel: int | None = None


@dataclass(frozen=True)
class Channels:
    chosen: list[Channel]
    in_files: list[str] = field(default_factory=list)
    """All of them in the files' order, if they have one."""
    unread: list[str] = field(default_factory=list)
    """Of those that files are named for."""

    @property
    def places(self) -> list[int]:
        chosen = (channel.source_channel for channel in self.chosen)
        return [n if place is None else place for n, place in enumerate(chosen)]

    @property
    def wanted(self) -> Wanted:
        names = [channel.found_as for channel in self.chosen]
        return Wanted(names, self.in_files or names, self.places)


def numbered_channels(
    count: int, declared: Sequence[str], wanted: Sequence[str] | None
) -> Channels:
    """For files that give their channels a place: on a last axis, or by `_0000`."""
    if declared and len(declared) != count:
        raise JobError(
            f"dataset.json names {len(declared)} modalities ({', '.join(declared)}), and most "
            f"cases have {count}. Mend it, or add the files that are missing."
        )
    found = [name or placeholder(n) for n, name in enumerate(declared or [""] * count)]
    uses = Counter(map(modality_key, found))
    names = [
        f"{name} {n}" if uses[modality_key(name)] > 1 else name for n, name in enumerate(found)
    ]
    if wanted is None:
        return Channels(list(map(Channel, names, found)), found)
    places = [_place(name, names) for name in wanted]
    if len(wanted) == count and all(place in (None, n) for n, place in enumerate(places)):
        given = [own if new.isdecimal() else new for new, own in zip(wanted, names, strict=True)]
        return Channels(list(map(Channel, given, found)), found)
    chosen = _all_found(places, wanted, names, f"or give {count} names, one for each in order")
    return Channels([Channel(names[place], found[place], place) for place in chosen], found)


def named_channels(found: Sequence[str], wanted: Sequence[str]) -> Channels:
    """For files that are named for their modalities."""
    keys = [modality_key(name) for name in found]
    places = [keys.index(key) if (key := modality_key(name)) in keys else None for name in wanted]
    chosen = _all_found(places, wanted, found, "as the files' names end")
    unread = [name for place, name in enumerate(found) if place not in chosen]
    return Channels(
        list(map(Channel, wanted, (found[n] for n in chosen))), [], unread[:_MOST_UNREAD]
    )


def _place(name: str, names: Sequence[str]) -> int | None:
    if name.isdecimal() and int(name) < len(names):
        return int(name)
    return next((n for n, own in enumerate(names) if modality_key(own) == modality_key(name)), None)


def _all_found(
    places: Sequence[int | None], wanted: Sequence[str], names: Sequence[str], advice: str
) -> list[int]:
    if None in places:
        raise JobError(
            f"modalities has {wanted[places.index(None)]!r}, and the cases have "
            f"{', '.join(names)}. Choose among these, {advice}."
        )
    if len(set(places)) < len(places):
        raise JobError(f"modalities names one of them twice: {', '.join(wanted)}. Drop one.")
    return [place for place in places if place is not None]

"""Settle which of the files' modalities become the data set's channels, and under what names."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from towerwatch_worker.child.context import JobError
from towerwatch_worker.volumes.case_files import modality_key


@dataclass(frozen=True)
class Channel:
    name: str
    found_as: str
    """What the files or dataset.json call it."""
    source_channel: int | None = None


def numbered_channels(
    count: int, declared: Sequence[str], wanted: Sequence[str] | None
) -> list[Channel]:
    """For files that give their channels a place: on a last axis, or by `_0000`."""
    if declared and len(declared) != count:
        raise JobError(
            f"dataset.json names {len(declared)} modalities ({', '.join(declared)}), and most "
            f"cases have {count}. Mend it, or add the files that are missing."
        )
    found = [name or f"channel {n}" for n, name in enumerate(declared or [""] * count)]
    uses = Counter(map(modality_key, found))
    names = [
        f"{name} {n}" if uses[modality_key(name)] > 1 else name for n, name in enumerate(found)
    ]
    if wanted is None:
        return list(map(Channel, names, found))
    places = [_place(name, names) for name in wanted]
    if len(wanted) == count and all(place in (None, n) for n, place in enumerate(places)):
        given = zip(wanted, names, strict=True)
        return list(map(Channel, [own if new.isdecimal() else new for new, own in given], found))
    chosen = _all_found(places, wanted, names, f"or give {count} names, one for each in order")
    return [Channel(names[place], found[place], place) for place in chosen]


def named_channels(found: Sequence[str], wanted: Sequence[str]) -> list[Channel]:
    """For files that are named for their modalities."""
    keys = [modality_key(name) for name in found]
    places = [keys.index(key) if (key := modality_key(name)) in keys else None for name in wanted]
    chosen = _all_found(places, wanted, found, "as the files' names end")
    return [Channel(name, found[place]) for name, place in zip(wanted, chosen, strict=True)]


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

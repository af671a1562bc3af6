"""Say what each case is called and whose it is, where its own name may be that of a visit."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from towerwatch_worker.importers.members import Name, format_name
from towerwatch_worker.importers.split_names import split_named
from towerwatch_worker.importers.volumes.pairing import Pair


class Identity(NamedTuple):
    name: str
    """With its folders, if any two cases differ only in those."""
    subject: str
    """As far as the folders tell."""
    is_doubtful: bool
    """Another folder has a case of its name, which may or may not be of the same subject."""


def identities(pairs: Sequence[Pair], wrapping: Name) -> Iterator[Identity]:
    """Of complete pairs, whose `above` all start with `wrapping`."""
    places = [
        (*(part for part in pair.above[len(wrapping) :] if not split_named(part)), pair.files.name)
        for pair in pairs
    ]
    needs_folders = len({place[-1] for place in places}) < len(set(places))
    owners = _owners(set(places))
    uses = Counter(owner[-1] for owner in set(owners.values()))
    for place in places:
        subject = owners[place][-1]
        yield Identity(
            name=format_name(place) if needs_folders else place[-1],
            subject=subject,
            is_doubtful=uses[subject] > 1,
        )


def _owners(places: Collection[Name]) -> dict[Name, Name]:
    """A few names under many folders are patients' visits. Many under a few are patients."""
    owners = {place: place for place in places}
    while True:
        units = set(owners.values())
        names, folders = {unit[-1] for unit in units}, {unit[:-1] for unit in units}
        if len(names) == len(units) or len(folders) < len(names):
            return owners
        owners = {place: owner[:-1] or owner for place, owner in owners.items()}

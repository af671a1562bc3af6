"""The modalities to read from a case, and where they are in files that do not name them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from towerwatch.modalities import is_placeholder, modality_key
from towerwatch.wire.volumes import VolumeFacts
from towerwatch_worker.volumes.nifti import ScanError


@dataclass(frozen=True)
class Wanted:
    names: Sequence[str]
    channels: Sequence[str]
    """What a 4D file holds, or the files from `_0000` on."""
    places: Sequence[int | None]
    """Of each of `names` among `channels`, if it is there."""

    @classmethod
    def by(cls, facts: VolumeFacts, declared: Sequence[str] = ()) -> Self:
        """Files are like the data set's, unless their dataset.json has `declared` otherwise."""
        names = [modality.name for modality in facts.modalities]
        channels = facts.source_channels or names
        chosen = [modality.source_channel for modality in facts.modalities]
        places = [n if place is None else place for n, place in enumerate(chosen)]
        own, given = list(map(modality_key, channels)), list(map(modality_key, declared))
        if not any(declared) or given == own or all(map(is_placeholder, names)):
            return cls(names, channels, places)

        def place_of(name: str, former: str) -> int | None:
            """The import may have given the modality a new name."""
            keys = [key for key in (modality_key(name), former) if own.count(key) < 2]
            return next((given.index(key) for key in keys if given.count(key) == 1), None)

        return cls(names, declared, list(map(place_of, names, (own[n] for n in places))))

    def require_places(self) -> list[int]:
        if None in self.places:
            raise ScanError(
                f"It lacks the modality {self.names[self.places.index(None)]!r}: its dataset.json "
                f"names {', '.join(self.channels)}. If one of these is the same, rename it there.",
                "missing_modality",
            )
        return [place for place in self.places if place is not None]

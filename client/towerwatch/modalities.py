"""When two names mean one modality, and so which of a data set's channels a model reads."""

import re

from towerwatch.wire.volumes import VolumeFacts

_SPELLINGS = {"t1n": "t1", "t1w": "t1", "t1c": "t1ce", "t1gd": "t1ce", "t2w": "t2", "t2f": "flair"}


def modality_key(name: str) -> str:
    """Equal for the spellings of one modality in BraTS 2017 to 2023 and in the Decathlon."""
    return _SPELLINGS.get(name.casefold(), name.casefold())


def placeholder(channel: int) -> str:
    """For a channel that neither the files nor the options name."""
    return f"channel {channel}"


def is_placeholder(name: str) -> bool:
    return re.fullmatch(r"channel \d+", name) is not None


def channels_by_name(trained: VolumeFacts, given: VolumeFacts) -> list[int] | None:
    """Which of the given channels each of the model's is, if their names say so for all."""
    wanted, present = _keys(trained), _keys(given)
    if wanted == present:
        return list(range(len(wanted)))
    # A placeholder says only where a channel was, which means nothing among other channels.
    if any(map(is_placeholder, wanted)) and trained.source_channels != given.source_channels:
        return None
    if all(wanted.count(key) == present.count(key) == 1 for key in wanted):
        return list(map(present.index, wanted))
    return None


def _keys(facts: VolumeFacts) -> list[str]:
    return [modality_key(modality.name) for modality in facts.modalities]

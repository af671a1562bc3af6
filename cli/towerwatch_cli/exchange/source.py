"""What every kind of import makes of one run that was recorded elsewhere."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import IO, Literal

from pydantic import JsonValue

from towerwatch.connection import TowerwatchError
from towerwatch.wire.base import MAX_NAME_LENGTH, made_storable

Ending = Literal["succeeded", "failed", "cancelled"]

Point = tuple[str, int, float, float]
"""A series' name, the step, the value, and the time in Unix seconds."""

LATEST_TIME = 1e11
"""The year 5138. The server takes nothing later."""

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "eval"), "val"),
    "test": "test",
}
"""What others call a split, and the prefix that its series have here."""


class SourceAwayError(TowerwatchError):
    """No run can be read from it now, so there is no use in trying the next."""


@dataclass(frozen=True)
class SourceFile:
    name: str
    size: int
    fetch: Callable[[IO[bytes]], None]


@dataclass
class Source:
    """All but its points, which are too many to hold. A reader fills it in as it goes."""

    place: str
    """An absolute path or a URL."""
    name: str
    project: str = "default"
    identity: str | None = None
    """Where runs have ids. Otherwise a run is known by its points."""
    timed: bool = True
    """Whether its points have times of their own. No two runs share a point that has one."""
    group: str | None = None
    notes: str = ""
    submitter: str | None = None
    params: dict[str, JsonValue] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    state: Ending | None = "succeeded"
    """None while it is known to be running."""
    started_at: float | None = None
    ended_at: float | None = None
    files: list[SourceFile] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """By kind, as a noun that takes an `s`."""
    remarks: list[str] = field(default_factory=list)
    failures: int = 0
    """Parts that should have been copied, and were not."""

    def fail(self, remark: str) -> None:
        self.remarks.append(remark)
        self.failures += 1

    def saw(self, time: float) -> None:
        """Stretch the run to take in this moment."""
        if 0 < time < LATEST_TIME:
            self.started_at = min(time, self.started_at or time)
            self.ended_at = max(time, self.ended_at or time)


def as_name(text: str) -> str:
    """A name that the server takes. Long ones that differ stay different."""
    text = made_storable(text) or "unnamed"
    if len(text) <= MAX_NAME_LENGTH:
        return text
    return f"{text[: MAX_NAME_LENGTH - 9]}~{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def as_moment(time: float | None) -> datetime | None:
    if time is None or not 0 <= time < LATEST_TIME:
        return None
    return datetime.fromtimestamp(round(time, 3), UTC)

"""The request being served, for code that is too far from it to be handed it."""

from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Served:
    id: str
    facts: dict[str, object] = field(default_factory=dict)
    points: int = 0


served: ContextVar[Served | None] = ContextVar("served", default=None)
"""Threads that work for a request see it too."""


def request_id() -> str | None:
    request = served.get()
    return request.id if request else None


def note(**facts: object) -> None:
    """Add to the request's line in the log, if it gets one."""
    if request := served.get():
        request.facts.update(facts)


def tally_points(count: int) -> None:
    """Once they are committed. A request that is refused in part has stored some too."""
    if request := served.get():
        request.points += count

"""What the queue needs from each kind of job. It knows nothing else about them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from towerwatch.wire.protocol import JobOrder
from towerwatch.wire.reports import Report
from towerwatch_server.db.database import Row, Tx

Settled = Literal["queued", "paused", "succeeded", "failed", "cancelled"]


@dataclass(frozen=True)
class Lease:
    """A job, locked, and its open attempt."""

    job: Row
    attempt: Row
    partner: Row | None = None
    """Whose token it was, if not that of the attempt's first machine."""


@dataclass(frozen=True)
class Kind:
    begin: Callable[[Tx, Lease], JobOrder]
    """An attempt starts: clear away what earlier ones left half done, and say what to do."""
    record: Callable[[Tx, Lease, Report], None]
    settle: Callable[[Tx, Row, Settled, str | None], None]
    """The job, given as its row, has stopped running or will not start, for this reason."""
    log: Callable[[Tx, Lease, str], None] | None = None
    sample: Callable[[Tx, Lease, Mapping[str, float]], None] | None = None
    """Takes the `system/*` readings that come with heartbeats."""


Kinds = Mapping[str, Kind]

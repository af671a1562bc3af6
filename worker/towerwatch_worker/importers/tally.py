"""Count what a source unpacks to, and end the job before it is too much."""

from towerwatch.wire.limits import LimitName
from towerwatch_worker.child.context import JobError
from towerwatch_worker.limits import in_force

ANY_ARCHIVE_MAY_UNPACK_TO = 1 << 30
"""A small one may well hold nothing but blank masks."""


class Tally:
    """A member is counted by its header, before it is read. No reader gives more than that."""

    def __init__(self, packed_bytes: int) -> None:
        self._limits, self._packed = in_force(), packed_bytes
        self._members = self._links = self._bytes = 0

    def member(self, size: int = 0) -> None:
        """Folders, junk and records count too, since they take time."""
        self._members += 1
        if self._members > self._limits.archive_members:
            raise self._excess("have too many members", "archive_members")
        self.unpacked(size)

    def link(self, target: str) -> None:
        """Links are held in memory, so a long one counts as several."""
        self._links += 1 + len(target) // 256
        if self._links > self._limits.archive_links:
            raise self._excess("have too many links", "archive_links")

    def unpacked(self, size: int) -> None:
        self._bytes += size
        if self._bytes > self._limits.unpacked_bytes:
            raise self._excess("unpack to too many bytes", "unpacked_bytes")
        if self._bytes > max(ANY_ARCHIVE_MAY_UNPACK_TO, self._limits.archive_growth * self._packed):
            times = self._bytes // max(1, self._packed)
            raise self._excess(f"unpack to {times:,} times their size or more", "archive_growth")

    def _excess(self, fault: str, limit: LimitName) -> JobError:
        return JobError(f"The files {fault}. {self._limits.stated(limit)}")

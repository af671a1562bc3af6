"""Every stored format has a version, and every reader refuses a later one in the same words."""

from dataclasses import dataclass


class FormatError(ValueError):
    """Stored data is not of the kind expected, or comes from a later Towerwatch."""


def require_version(kind: str, found: int, newest: int) -> None:
    if found > newest:
        raise FormatError(
            f"this {kind} has format version {found}, and this Towerwatch reads up to {newest}: "
            "upgrade it"
        )


@dataclass(frozen=True)
class ByteFormat:
    """For values in the database, whose first byte is their version."""

    kind: str
    version: int

    def marked(self, payload: bytes) -> bytes:
        return bytes([self.version]) + payload

    def payload(self, data: bytes) -> bytes:
        if not data or not data[0]:
            raise FormatError(f"this {self.kind} is damaged: it has no format version")
        require_version(self.kind, data[0], self.version)
        return data[1:]

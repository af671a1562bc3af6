"""A run's own files."""

from datetime import datetime

from towerwatch.wire.base import Reply

AUGMENTED_SAMPLE = "augmented.png"


class RunFile(Reply):
    name: str
    size: int
    sha256: str
    created_at: datetime

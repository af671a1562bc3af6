"""How a child asks its supervisor for shards. The answer is the file's arrival in the cache."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from towerwatch.wire.reports import BlobRef

_FILE = "wish.json"


class Wish(BaseModel, frozen=True):
    """Each replaces the one before, so neither side ever waits for the other to listen."""

    needed: tuple[BlobRef, ...] = ()
    """Being read. They are fetched and kept whatever the cache's cap."""
    ahead: tuple[BlobRef, ...] = ()
    """Soonest first. They are fetched as far as there is room."""

    def write(self, scratch: Path) -> None:
        draft = scratch / f"{_FILE}.draft"
        draft.write_text(self.model_dump_json(), encoding="utf-8")
        draft.replace(scratch / _FILE)

    @classmethod
    def read(cls, scratch: Path) -> Self:
        try:
            return cls.model_validate_json((scratch / _FILE).read_bytes())
        except FileNotFoundError:
            return cls()

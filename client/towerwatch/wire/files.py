"""A run's own files."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator

from towerwatch.wire.base import Name, Reply

AUGMENTED_SAMPLE = "augmented.png"


def relative(name: str) -> str:
    """The server only keys by it, but whoever saves a run's files makes it a path."""
    if {"", ".", ".."} & set(name.replace("\\", "/").split("/")):
        raise ValueError("expected a relative path such as plots/loss.png, with no `.` or `..`")
    if "\n" in name:
        raise ValueError("a file's name cannot contain a line break")  # No route would match it.
    return name


FileName = Annotated[Name, AfterValidator(relative)]


class RunFile(Reply):
    name: str
    size: int
    sha256: str
    created_at: datetime

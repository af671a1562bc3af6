"""The files and entry points that may define models. Listing them runs none of their code."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

ENTRY_POINT_GROUP = "towerwatch.models"


@dataclass(frozen=True)
class File:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def edition(self) -> str:
        lines = b"\n".join(self.path.read_bytes().splitlines())
        return f"a {self.path.name} with the checksum {hashlib.sha256(lines).hexdigest()[:8]}"


@dataclass(frozen=True)
class Installed:
    name: str
    target: str
    """As an entry point spells it: `package.module:function`."""
    distribution: str

    def __str__(self) -> str:
        return f"the entry point {self.target} of {self.distribution}"

    def edition(self) -> str:
        return self.distribution


Source = File | Installed

offered: dict[str, Source] = {}
"""In a child, its worker's models by name. A model is built from its spec alone, so not passed."""


def python_files(folder: Path | None) -> list[Path]:
    """Editors' lock files and macOS's `._` companions begin with a dot."""
    return sorted(folder.glob("[!.]*.py")) if folder else []


def list_sources(folder: Path | None) -> list[Source]:
    files = [File(path) for path in python_files(folder) if not path.name.startswith("_")]
    installed = [
        Installed(point.name, point.value, f"{point.dist.name} {point.dist.version}")
        for point in entry_points(group=ENTRY_POINT_GROUP)
        if point.dist is not None
    ]
    return [*files, *installed]

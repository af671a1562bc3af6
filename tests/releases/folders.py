"""The folders of the recorded releases, oldest first."""

from pathlib import Path

from packaging.version import Version

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"), key=lambda folder: Version(folder.name))

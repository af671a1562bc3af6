"""The folder that holds what one script has logged and the server has not yet taken.

header.json       the server, the run, and how to open it
WRITER-N.jsonl    the journal: each process appends entries to its own numbered segments
*.file            copies of logged files
cursor.json       how far each segment has been delivered
ending.json       how the run ended, which is delivered last
lock              held by whoever delivers it
orphaned          there once another process has had that lock, since its script is gone
"""

import logging
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from towerwatch.connection import TowerwatchError, login_name

HEADER, CURSOR, ENDING = "header.json", "cursor.json", "ending.json"
ORPHANED = "orphaned"
SEGMENTS = f"*.{'[0-9a-f]' * 8}-{'[0-9]' * 9}.jsonl"

_LOCK = "lock"
_COPIES = f"{'[0-9a-f]' * 16}.file"
_DRAFTS = ("header.part", "cursor.part", "ending.part")
_log = logging.getLogger("towerwatch")


class Header(BaseModel):
    format: Literal[1] = 1
    server: str
    run: str
    new: dict[str, Any] | None
    """The request that creates the run, or None if it is being resumed."""


def roots() -> list[Path]:
    """Where spools go. The second is for when the first cannot be written to."""
    if chosen := os.environ.get("TOWERWATCH_SPOOL"):
        return [Path(chosen).expanduser().absolute()]
    # Unlike Path's, this one does not fail for a user with no home.
    home = Path(os.path.expanduser(os.environ.get("TOWERWATCH_HOME") or "~/.towerwatch"))  # noqa: PTH111
    spare = Path(tempfile.gettempdir(), f"towerwatch-spool-{login_name()}")
    usual = [] if home.parts[:1] == ("~",) else [home.absolute() / "spool"]
    return usual if _is_anothers(spare) else [*usual, spare]


def _is_anothers(folder: Path) -> bool:
    """Whoever owns it could plant a spool there, and name the server that gets one's token."""
    with suppress(OSError, AttributeError):  # On Windows each user has a temporary folder.
        return folder.lstat().st_uid != os.getuid()
    return False


def write_whole(path: Path, text: str) -> None:
    draft = path.with_suffix(".part")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)


class Spool:
    """One that this process has the right to deliver."""

    def __init__(self, folder: Path, header: Header, lock: FileLock) -> None:
        self.folder, self.header, self._lock = folder, header, lock

    @classmethod
    def create(cls, header: Header) -> Self:
        failures = []
        for root in roots():
            folder = root / f"{header.run}-{time.time_ns()}"
            try:
                root.mkdir(parents=True, exist_ok=True, mode=0o700)
                folder.mkdir(mode=0o700)
                lock = _lock(folder)
                write_whole(folder / HEADER, header.model_dump_json())
            except OSError as error:
                shutil.rmtree(folder, ignore_errors=True)
                failures.append(f"{root} ({error.strerror})")
                continue
            if failures:
                _log.warning("towerwatch: Cannot write to %s, so using %s.", failures[0], root)
            return cls(folder, header, lock)
        raise TowerwatchError(
            f"Cannot write to {' or '.join(failures)}. Set TOWERWATCH_SPOOL to a folder that can "
            "hold what is logged until the server has it."
        )

    @classmethod
    def take_over(cls, folder: Path) -> Self | None:
        """None if its script is still running, or someone else is delivering it."""
        try:
            header = Header.model_validate_json((folder / HEADER).read_bytes())
            spool = cls(folder, header, _lock(folder))
        except (Timeout, FileNotFoundError):
            return None
        except ValidationError:
            raise TowerwatchError(
                f"{folder / HEADER} is damaged, or was written by a newer Towerwatch."
            ) from None
        if (folder / HEADER).exists():
            with suppress(OSError):  # It is the delivery that makes room on a full disk.
                (folder / ORPHANED).touch()
            return spool
        spool.remove()  # It was delivered between the reading and the locking.
        return None

    def release(self) -> None:
        self._lock.release()

    def remove(self) -> None:
        """Only its own files: someone may have copied them into a folder that holds others."""
        (self.folder / HEADER).unlink(missing_ok=True)
        self.release()
        with suppress(OSError):
            for pattern in (SEGMENTS, _COPIES, CURSOR, ENDING, ORPHANED, *_DRAFTS, _LOCK):
                for file in self.folder.glob(pattern):
                    file.unlink(missing_ok=True)
            self.folder.rmdir()


def _lock(folder: Path) -> FileLock:
    lock = FileLock(folder / _LOCK, thread_local=False)
    lock.acquire(blocking=False)
    return lock

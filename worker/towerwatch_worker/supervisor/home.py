"""A worker's folder: its identity, its cache, and the attempts it has not finished delivering."""

import fcntl
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from towerwatch.connection import TowerwatchError
from towerwatch.wire.protocol import Assignment
from towerwatch_worker.child.order import AttemptFolder


@dataclass(frozen=True)
class Home:
    worker_id: str
    """It outlives the process, so that a restarted worker is known for the same one."""
    cache: Path
    attempts: Path

    def admit(self, assignment: Assignment) -> AttemptFolder:
        # mkdtemp's folder is private, as the attempt's token should be.
        path = tempfile.mkdtemp(prefix=f"{assignment.attempt}-", dir=self.attempts)
        folder = AttemptFolder(Path(path))
        folder.assignment.write_text(assignment.model_dump_json(), encoding="utf-8")
        return folder

    def leftovers(self) -> Iterator[tuple[Assignment, AttemptFolder]]:
        """What an earlier supervisor left. An attempt it had not finished admitting is dropped."""
        for folder in map(AttemptFolder, sorted(self.attempts.iterdir())):
            try:
                assignment = Assignment.model_validate_json(folder.assignment.read_bytes())
            except (OSError, ValidationError):
                discard(folder)
            else:
                yield assignment, folder


def discard(folder: AttemptFolder) -> None:
    # First, so that a half-removed outbox is never taken for a whole one and delivered.
    folder.assignment.unlink(missing_ok=True)
    shutil.rmtree(folder.path, ignore_errors=True)


@contextmanager
def open_home(path: Path) -> Iterator[Home]:
    with ExitStack() as stack:
        try:
            # Private, since they hold copies of data sets. Those that exist keep their rights.
            for folder in (path.parent, path, path / "cache", path / "attempts"):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            identity = stack.enter_context((path / "id").open("a+"))
            fcntl.flock(identity, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.fstat(identity.fileno()).st_size:
                identity.write(secrets.token_hex(16))
            identity.seek(0)
        except BlockingIOError:
            message = f"Another worker is using {path}. Give this one a --home of its own."
            raise TowerwatchError(message) from None
        except OSError as error:
            raise TowerwatchError(f"Cannot keep data in {path}: {error.strerror}.") from error
        yield Home(identity.read().strip(), path.absolute() / "cache", path.absolute() / "attempts")


@contextmanager
def open_transient_home(path: Path) -> Iterator[Home]:
    """A new folder beside `path`, for as long as the block, so that many can start at once."""
    prefix = f"{path.name}@{socket.gethostname()}@"
    # Only this machine's: on a network file system, another's locks may not show here.
    for earlier in path.parent.glob(f"{prefix}*"):
        _remove_if_abandoned(earlier)
    own = path.with_name(prefix + secrets.token_hex(6))
    try:
        with open_home(own) as home:
            yield home
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _remove_if_abandoned(path: Path) -> None:
    with suppress(OSError):
        with (path / "id").open("r+") as identity:
            if not identity.read():  # Its worker is starting, and may not have the lock yet.
                return
            fcntl.flock(identity, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(path)

"""A worker's token in a file, which a server makes and the workers beside it read."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

from towerwatch.connection import TowerwatchError
from towerwatch.wire.access import SECRET
from towerwatch_server.access.secrets import new_secret


def read_token(file: Path) -> str:
    """Only the form that Towerwatch makes, so that no server comes to accept a guessable one."""
    token = file.read_text(encoding="ascii", errors="replace").strip()
    if not SECRET.fullmatch(token):
        raise TowerwatchError(f"{file} must hold one token: tw_ and 64 hexadecimal digits.")
    return token


def read_or_make_token(file: Path) -> str:
    if not file.exists():
        try:
            _make(file)
        except OSError as error:
            raise TowerwatchError(f"Cannot write a token to {file}: {error.strerror}.") from error
    return read_token(file)


def _make(file: Path) -> None:
    """It appears whole and private. Of several servers that start at once, the first wins."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
        print(new_secret(), file=draft, flush=True)
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, file)

"""`towerwatch backup` and `restore`. They run on the server's machine, and need no token."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from towerwatch.connection import TowerwatchError
from towerwatch.wording import counted
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import option
from towerwatch_cli.output import cell, file_size, remark, say
from towerwatch_cli.progress import transfer_bar
from towerwatch_cli.server_options import Stores
from towerwatch_server.errors import BackupError, StartupError, StoreUnavailableError

app = Commands()

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The backup's folder.", file_okay=False)
]
Verify = Annotated[
    bool, option("--verify", "Read the files that DIR already has, and replace damaged ones.")
]
AllowMissing = Annotated[
    bool, option("--allow-missing", "Go on without the files that are lost or damaged.")
]


@app.command()
def backup(
    settings: Stores, folder: Folder, verify: Verify = False, allow_missing: AllowMissing = False
) -> None:
    """Copy a server's data to a folder, while it serves. A repeat copies only new files."""
    from towerwatch_server.backups.taking import back_up

    with _copying("Backing up") as progress:
        taken = back_up(
            settings, folder, verify=verify, allow_missing=allow_missing, progress=progress
        )
    _name_missing(taken.missing)
    manifest = taken.manifest
    database = file_size((folder / manifest.database).stat().st_size)
    say(
        f"Backed up to {folder}: the database ({database}) and {counted(manifest.files, 'file')} "
        f"({file_size(manifest.file_bytes)}, of which {file_size(taken.copied_bytes)} new)."
    )


@app.command()
def restore(settings: Stores, folder: Folder, allow_missing: AllowMissing = False) -> None:
    """Make a new home from a backup, on SQLite or in an empty PostgreSQL database."""
    from towerwatch_server.backups import restoring

    with _copying("Restoring") as progress:
        done = restoring.restore(settings, folder, allow_missing=allow_missing, progress=progress)
    _name_missing(done.missing)
    say(f"Restored the backup of {cell(done.manifest.taken_at)} to {settings.home}.")
    if count := done.settled.interrupted_jobs:
        say(f"Jobs that were running then go on from their last checkpoints: {count}.")
    if names := done.settled.tokens:
        say(f"These tokens are in force, even if they were revoked since: {', '.join(names)}.")


@contextmanager
def _copying(title: str) -> Iterator[Callable[[int, int], None]]:
    import sqlalchemy as sa

    from towerwatch_server.backend import cause_of

    try:
        with transfer_bar() as bar:
            task = bar.add_task(title, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
    except (BackupError, StartupError) as error:
        raise TowerwatchError(str(error)) from error
    except StoreUnavailableError as error:
        raise TowerwatchError(f"{title} failed at the store of --blobs: {error.cause}") from error
    except (sa.exc.DBAPIError, sqlite3.Error, OSError) as error:
        raise TowerwatchError(f"{title} failed: {cause_of(error)}") from error


def _name_missing(names: list[str]) -> None:
    for name in names:
        remark(f"Left out, being lost or damaged: {name}")

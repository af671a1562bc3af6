"""Migrations as a later release might have them, and a way to be killed in the middle of work."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import towerwatch_migrations
from towerwatch_server.db import migrate

NEWEST = migrate.known_revisions()[0]
NEXT = f"{int(NEWEST) + 1:04}"

# On SQLite this rebuilds `runs`, on which nearly all other rows hang.
_REVISION = f"""
import os
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{NEXT}", "{NEWEST}"

def upgrade():
    is_sqlite = op.get_context().dialect.name == "sqlite"
    if is_sqlite:
        op.execute("PRAGMA cache_size = 1")  # so that its changes reach the disk before the commit
    how = {{"recreate": "always", "table_kwargs": {{"sqlite_autoincrement": True}}}}
    with op.batch_alter_table("runs", **how if is_sqlite else {{}}) as runs:
        runs.add_column(sa.Column("colour", sa.Text))
    op.execute("UPDATE runs SET name = name || '+'")
    exec(os.environ.get("MIGRATION_ALSO", ""))
"""


def write_migrations(folder):
    """Returns what to set `migrate.SCRIPTS` to."""
    shutil.copytree(Path(towerwatch_migrations.__file__).parent, folder)
    (folder / "versions" / f"r{NEXT}_colours.py").write_text(_REVISION)
    return str(folder)


def run_until_killed(program, *arguments):
    done = subprocess.run([sys.executable, "-c", program, *map(str, arguments)], check=False)
    assert done.returncode == -signal.SIGKILL

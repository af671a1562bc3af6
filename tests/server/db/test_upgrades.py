"""A later release migrates a database that has data, safely whatever else happens."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from tests.support.next_release import NEWEST, NEXT, run_until_killed
from towerwatch_server.backend import open_backend, open_database_alone
from towerwatch_server.db import migrate
from towerwatch_server.db.database import Database
from towerwatch_server.errors import StartupError
from towerwatch_server.runs.tables import runs, tags
from towerwatch_server.settings import ServerSettings

BEFORE, AFTER = (NEWEST, ["a"], ["kept"]), (NEXT, ["a+"], ["kept"])
START = """
import pathlib, sys
from towerwatch_server.backend import open_backend
from towerwatch_server.db import migrate
from towerwatch_server.settings import ServerSettings
migrate.SCRIPTS = sys.argv[1]
open_backend(ServerSettings(pathlib.Path(sys.argv[2]), database=sys.argv[3])).__enter__()
"""
on_sqlite = pytest.mark.parametrize("database", [None], ids=["sqlite"])


def add_run(tx, name):
    fields = {"kind": "tracked", "project_id": 0, "priority": 0, "preemptible": False, "notes": ""}
    return tx.insert(runs, uid=name, name=name, state="succeeded", created_at=0, **fields).id


@pytest.fixture
def settings(tmp_path, database):
    """Of a database with the run `a`, which has a tag, and a later run that was deleted."""
    settings = ServerSettings(tmp_path / "home", database=database)
    with open_backend(settings) as backend, backend.db.write() as tx:
        tx.insert(tags, run_id=add_run(tx, "a"), key="kept", text="")
        tx.execute(runs.delete().filter_by(id=add_run(tx, "b")))
    return settings


def contents(url):
    queries = ("version_num FROM alembic_version", "name FROM runs", "key FROM tags")
    with closing(Database(url)) as db, db.read() as tx:
        (revision,), *rest = (tx.scalars(sa.text(f"SELECT {query}")) for query in queries)
    return revision, *rest


def start(settings):
    with open_backend(settings):
        return contents(settings.database_url)


def test_a_rebuilt_table_keeps_its_rows_their_dependants_and_its_counter(settings, upgrade_program):
    upgrade_program()
    with open_backend(settings) as backend:
        assert contents(settings.database_url) == AFTER
        with backend.db.write() as tx:
            assert add_run(tx, "c") == 3
            tx.execute(runs.delete())
            assert tx.all(tags.select()) == []  # Foreign keys count again.


@on_sqlite
def test_sqlite_is_copied_first_and_only_if_there_is_a_migration(settings, upgrade_program):
    copy = settings.home / f"towerwatch.db.schema-{NEWEST}"
    start(settings)
    assert not copy.exists()
    upgrade_program()
    start(settings)
    assert contents(f"sqlite:///{copy}") == BEFORE
    assert copy.stat().st_mode & 0o077 == 0


@on_sqlite
def test_without_room_for_the_copy_nothing_is_migrated(settings, upgrade_program, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    upgrade_program()
    monkeypatch.setattr(migrate, "copy_pages", full)
    with pytest.raises(StartupError, match=r"not migrated.*disk is full"):
        start(settings)
    assert contents(settings.database_url) == BEFORE
    assert not list(settings.home.glob("*.schema-*"))


@on_sqlite
def test_a_migration_that_would_orphan_rows_is_undone(settings, upgrade_program, monkeypatch):
    upgrade_program()
    monkeypatch.setenv("MIGRATION_ALSO", "op.execute('DELETE FROM runs')")
    with pytest.raises(StartupError, match="rows of tags that refer to missing ones of runs"):
        start(settings)
    assert contents(settings.database_url) == BEFORE


@pytest.mark.heavy
def test_after_a_kill_in_mid_migration_the_next_start_does_it(
    settings, upgrade_program, monkeypatch
):
    upgrade_program()
    with monkeypatch.context() as patch:
        patch.setenv("MIGRATION_ALSO", "os.kill(os.getpid(), 9)")
        run_until_killed(START, migrate.SCRIPTS, settings.home, settings.database_url)
    assert contents(settings.database_url) == BEFORE
    assert start(settings) == AFTER


@pytest.mark.heavy
def test_of_several_starts_at_once_one_migrates_and_all_go_on(settings, upgrade_program):
    upgrade_program()
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(start, [settings] * 3)) == [AFTER] * 3


def test_the_schema_is_not_changed_under_an_older_server(settings, upgrade_program):
    with open_backend(settings):
        upgrade_program()
        with pytest.raises(StartupError, match="while an older server or a backup is using it"):
            start(settings)
    with pytest.raises(StartupError, match="Start this release's server once"):
        open_database_alone(settings).__enter__()  # as for `token --local`
    assert contents(settings.database_url) == BEFORE


def test_a_newer_database_is_refused_untouched(settings, upgrade_program, monkeypatch):
    upgrade_program()
    start(settings)
    monkeypatch.undo()
    files = {file: file.read_bytes() for file in settings.home.glob("towerwatch.db*")}
    with pytest.raises(StartupError, match=f"schema {NEXT}, from a newer Towerwatch"):
        start(settings)
    assert {file: file.read_bytes() for file in settings.home.glob("towerwatch.db*")} == files
    assert contents(settings.database_url) == AFTER

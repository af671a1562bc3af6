"""A backup is consistent while the server works, and a repeat never costs the earlier one."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.server.backups.reading import (
    assert_whole,
    files_in,
    from_sqlite,
    holding,
    rows_of,
    spoil,
)
from tests.support.fake_worker import FakeWorker
from tests.support.next_release import run_until_killed
from tests.support.server import running_server
from tests.support.waiting import wait_for
from towerwatch_server.backend import open_backend
from towerwatch_server.backups import taking
from towerwatch_server.backups.folder import reading
from towerwatch_server.backups.restoring import restore
from towerwatch_server.backups.taking import back_up
from towerwatch_server.errors import BackupError
from towerwatch_server.settings import ServerSettings

KILLED_BACKUP = """
import os, pathlib, sys
from towerwatch_server.backups.taking import back_up
from towerwatch_server.settings import ServerSettings
sys.addaudithook(lambda event, args: event == "os.rename" and sys.argv[3] in args[1] and os.kill(os.getpid(), 9))
back_up(ServerSettings(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2]))
"""  # noqa: E501


def put(api, run, name, data):
    api.put(f"{run}/files/{name}", content=data).raise_for_status()


@from_sqlite
def test_a_repeat_copies_what_is_new_and_drops_what_has_gone(api, track, source, folder, target):
    run = track()
    put(api, run, "stays", b"stays")
    put(api, run, "twin", b"stays")
    put(api, run, "goes", b"goes")
    assert back_up(source, folder).copied_bytes == len(b"stays" + b"goes")
    api.write(f"{run}/files/goes", method="DELETE")
    put(api, run, "new", b"new")
    assert back_up(source, folder).copied_bytes == len(b"new")

    assert sorted(files_in(folder / "blobs").values()) == [b"new", b"stays"]
    assert len(list(folder.glob("database-*"))) == 1
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}
    restore(target, folder)
    assert_whole(target)


@pytest.mark.heavy
@from_sqlite
def test_files_that_are_swept_meanwhile_do_not_spoil_it(
    server, api, track, source, folder, target, monkeypatch
):
    run, versions, listed = track(), [b"4", b"3", b"2"], taking.files_in_use
    put(api, run, "a", b"1")

    def list_and_replace(*args):
        files = listed(*args)
        if versions:
            put(api, run, "a", versions.pop())
            server.clean()
        return files

    monkeypatch.setattr(taking, "files_in_use", list_and_replace)
    back_up(source, folder)
    restore(target, folder)
    assert_whole(target)
    assert list(files_in(target.home / "blobs").values()) == [b"4"]


@pytest.mark.heavy
def test_a_file_that_arrives_after_the_snapshot_is_left_out_with_its_row(
    api, track, source, folder, target, monkeypatch
):
    run, names, listed = track(), ["late", "early"], taking.files_in_use

    def list_and_add(*args):
        files = listed(*args)
        put(api, run, name := names.pop(), name.encode())
        return files

    monkeypatch.setattr(taking, "files_in_use", list_and_add)
    back_up(source, folder)
    restore(target, folder)
    assert [row.name for row in rows_of(target)["run_files"]] == ["early"]
    assert_whole(target)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_busy_server_is_copied_as_it_was_at_one_moment(request, tmp_path, folder, target, kind):
    database = request.getfixturevalue("postgres").create_database() if kind != "sqlite" else None
    stop, begun = threading.Event(), threading.Event()

    def train(server):
        worker = FakeWorker(server.url)
        worker.add_dataset(server.api)
        server.api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 9999}})
        attempt = worker.claim().start()
        while not stop.is_set():
            attempt.epoch(1 / (attempt.step + 1))
            if attempt.step % 20 == 0:
                server.clean()
                begun.set()

    with (
        running_server(tmp_path / "busy", database=database, with_duties=False) as server,
        ThreadPoolExecutor(1) as pool,
    ):
        training = pool.submit(train, server)
        try:
            wait_for(lambda: begun.is_set() or training.done(), "the first sweep")
            back_up(server.backend.settings, folder)
        finally:
            stop.set()
        training.result()
    restore(target, folder)
    assert_whole(target)
    with running_server(target.home, with_duties=False) as restored:
        (run,) = restored.api.items("/runs")
        steps = restored.api.read(f"/runs/{run['id']}/series", name="train/loss")["steps"]
    assert steps == list(range(1, run["step"] + 1))
    assert run["step"] >= 20


@pytest.mark.heavy
@pytest.mark.parametrize(
    "last", [pytest.param("blobs", marks=pytest.mark.slow), "manifest"], ids="before its {}".format
)
@from_sqlite
def test_a_killed_backup_leaves_the_earlier_one(api, track, source, folder, target, last):
    run = track()
    put(api, run, "a", b"old")
    back_up(source, folder)
    put(api, run, "a", b"new")
    run_until_killed(KILLED_BACKUP, source.home, folder, f"{folder}/{last}")
    restore(target, folder)
    assert list(files_in(target.home / "blobs").values()) == [b"old"]

    database = back_up(source, folder).manifest.database
    assert {file.name for file in folder.iterdir()} == {"manifest.json", database, "blobs", "lock"}
    assert list(files_in(folder / "blobs").values()) == [b"new"]


@pytest.mark.heavy
@from_sqlite
def test_a_damaged_file_stops_it_unless_the_backup_has_it(api, track, source, folder, target):
    run = track()
    put(api, run, "a", b"backed up")
    back_up(source, folder)
    holding(source.home, b"backed up").unlink()
    back_up(source, folder)

    earlier = files_in(folder)
    put(api, run, "b", b"too late")
    spoil(file := holding(source.home, b"too late"))
    with pytest.raises(BackupError, match=f"lost or damaged these files: {file.name}"):
        back_up(source, folder)
    assert files_in(folder) == earlier

    assert back_up(source, folder, allow_missing=True).missing == [file.name]
    assert len(restore(target, folder, allow_missing=True).missing) == 1
    assert len(rows_of(target)["run_files"]) == 2
    assert list(files_in(target.home / "blobs").values()) == [b"backed up"]


@pytest.mark.slow
def test_a_damaged_database_does_not_replace_a_good_backup(tmp_path, folder):
    source = ServerSettings(tmp_path / "home")
    with open_backend(source):
        pass
    back_up(source, folder)
    earlier = files_in(folder)
    with closing(sqlite3.connect(source.home / "towerwatch.db")) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'chunks'").fetchone()
    with (source.home / "towerwatch.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(BackupError, match="the database is damaged"):
        back_up(source, folder)
    assert files_in(folder) == earlier


@from_sqlite
def test_verifying_mends_what_has_rotted_in_the_backup(api, track, source, folder):
    put(api, track(), "a", b"fresh")
    back_up(source, folder)
    spoil(file := holding(folder, b"fresh"))
    back_up(source, folder, verify=True)
    assert file.read_bytes() == b"fresh"


@from_sqlite
def test_a_folder_that_is_not_this_servers_is_left_alone(source, folder, target):
    with pytest.raises(BackupError, match="holds other files"):
        back_up(source, source.home)
    with pytest.raises(BackupError, match="nothing to back up"):
        back_up(target, folder)
    assert not folder.exists()
    assert not target.home.exists()

    back_up(source, folder)
    with reading(folder), pytest.raises(BackupError, match="Another backup or restore"):
        back_up(source, folder)
    with open_backend(target), pytest.raises(BackupError, match="the backup of another server"):
        back_up(target, folder)  # as a nightly job would, after the home was lost and made anew

    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"version": 2}))
    with pytest.raises(BackupError, match="this backup has format version 2"):
        back_up(source, folder)

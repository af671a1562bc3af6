"""A restore brings everything back on either database, overwrites nothing, and is all or none."""

import math
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from tests.server.backups.reading import (
    assert_whole,
    files_in,
    from_sqlite,
    holding,
    rows_of,
    spoil,
)
from tests.support.fake_worker import FakeWorker, log_point
from tests.support.next_release import NEWEST, NEXT, run_until_killed
from tests.support.server import Api, listening, running_server
from towerwatch_server.backend import open_backend
from towerwatch_server.backups.restoring import restore
from towerwatch_server.backups.taking import back_up
from towerwatch_server.duties import cleaning_pass
from towerwatch_server.errors import BackupError, StartupError
from towerwatch_server.serve import HttpServer
from towerwatch_server.settings import ServerSettings

KILLED_RESTORE = """
import os, pathlib, sys
from towerwatch_server.backups.restoring import restore
from towerwatch_server.settings import ServerSettings
def progress(done, total):
    if done > total / 2:
        os.kill(os.getpid(), 9)
restore(ServerSettings(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2]), progress=progress)
"""


@pytest.mark.heavy
@from_sqlite
def test_a_home_moves_to_postgres_and_back_with_every_row_and_counter(
    tmp_path, server, api, run, track, source, folder, target, postgres
):
    odd = track(params={"big": 2**70, "tiny": 5e-324, "nested": [1.0, None, "é\\u0000\n'%s"]})
    api.log(odd, "loss", [math.nan, 0.1, -math.inf])
    api.log(odd, "long", list(range(40_000)))
    api.write(f"{odd}/finish")
    api.write(f"{(purged := track())}/finish")
    api.write(f"{purged}?purge=true", method="DELETE")
    server.clean()
    rows = rows_of(source)

    middle = ServerSettings(tmp_path / "middle", database=postgres.create_database())
    for before, after in ((source, middle), (middle, target)):
        back_up(before, folder)
        restore(after, folder)
        assert rows_of(after) == rows
        assert_whole(after)
    with open_backend(target) as backend, backend.db.read() as tx:
        assert tx.scalar(sa.text("PRAGMA auto_vacuum")) == 2  # or a purge would free no disk
    with pytest.raises(BackupError, match="already a database"):
        restore(replace(middle, home=tmp_path / "another"), folder)

    for settings in (middle, target):
        with running_server(settings.home, database=settings.database) as moved:
            moved.api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 1}, "project": "new"})
            with (worker := FakeWorker(moved.url)).http:
                worker.claim().start().finish()
        *_, last_kept, new = rows_of(settings)["runs"]
        assert new.id == last_kept.id + 2  # The purged run's id is not given out again.


@pytest.mark.heavy
@from_sqlite
def test_a_running_job_goes_on_and_stale_workers_write_nothing(
    submit, worker, source, folder, target
):
    run = submit()
    earlier = worker.claim().start().epoch(0.5).train(6)
    back_up(source, folder)
    earlier.finish(0.4, 0.3)
    submit("later")
    later = worker.claim().start()

    assert restore(target, folder).settled.interrupted_jobs == 1
    with running_server(target.home, with_duties=False) as restored:
        api, worker.http.base_url = restored.api, f"{restored.url}/api/worker"
        assert "restored from a backup" in api.read(run)["attempts"][0]["reason"]
        resumed = worker.claim().start()
        assert (resumed.id, resumed.step) == (later.id, 4)
        for stale in (earlier, later):
            assert stale.deliver(log_point(5)).status_code == 409
            assert stale.request("POST", "/heartbeat", json={"system": {}}).status_code == 409
        resumed.finish()
        assert api.read(f"{run}/series", name="train/loss")["steps"] == list(range(1, 13))


@pytest.mark.heavy
def test_tokens_come_back_sessions_do_not_and_the_trash_waits(tmp_path, folder, target):
    with running_server(tmp_path / "guarded", auth=True, with_duties=False) as server:
        server.skip(-30 * 86400)
        token = server.token("member", "ada")
        server.api.write("/session", {"token": token})
        run = "/runs/" + server.api.write("/runs", {})["id"]
        server.api.write(f"{run}/finish")
        server.api.write(run, method="DELETE")
        manifest = back_up(server.backend.settings, folder).manifest
    month_old = manifest.model_copy(update={"taken_at": manifest.taken_at - timedelta(days=30)})
    (folder / "manifest.json").write_text(month_old.model_dump_json())

    assert restore(target, folder).settled.tokens == ["ada", "root"]
    assert rows_of(target)["sessions"] == []
    with open_backend(replace(target, auth=True)) as backend:
        cleaning_pass(backend)
        with listening(HttpServer(backend)) as url, Api(url, token=token) as api:
            api.write(f"{run}/restore")


@pytest.mark.heavy
@from_sqlite
def test_an_older_releases_backup_is_migrated_and_a_newer_ones_refused(
    tmp_path, track, source, folder, target, upgrade_program, monkeypatch
):
    track(name="a")
    upgrade_program()
    assert back_up(source, folder).manifest.revision == NEWEST  # The older server still runs.
    restore(target, folder)
    assert [rows_of(one)["runs"][0].name for one in (source, target)] == ["a", "a+"]

    back_up(target, folder)
    monkeypatch.undo()
    with pytest.raises(BackupError, match=f"schema {NEXT}.*Upgrade Towerwatch"):
        restore(ServerSettings(tmp_path / "older"), folder)
    assert not (tmp_path / "older").exists()


@pytest.mark.heavy
@from_sqlite
def test_nothing_is_overwritten(source, folder, target):
    with pytest.raises(BackupError, match="no finished backup"):
        restore(target, folder)
    back_up(source, folder)
    for name, reason in (
        ("towerwatch.db", "already a database"),
        ("towerwatch.db-wal", "already a database"),
        ("blobs/ab/abc", "already stored files"),
    ):
        (target.home / name).parent.mkdir(parents=True, exist_ok=True)
        (target.home / name).write_text("mine")
        with pytest.raises(BackupError, match=reason):
            restore(target, folder)
        assert [data for data in files_in(target.home).values() if data] == [b"mine"]
        (target.home / name).unlink()


@pytest.mark.heavy
@from_sqlite
def test_a_damaged_backup_is_named_and_makes_no_server(api, track, source, folder, target):
    api.put(f"{track()}/files/a", content=b"model")
    database = folder / back_up(source, folder).manifest.database
    for file in (database, holding(folder, b"model")):
        spoil(file)
        with pytest.raises(BackupError, match=f"(?=.*damaged).*{file.name}"):
            restore(target, folder)
        assert not (target.home / "towerwatch.db").exists()
        spoil(file)  # which puts it right again
    restore(target, folder)
    assert_whole(target)


@pytest.mark.heavy
@from_sqlite
def test_a_killed_restore_starts_no_server_and_is_finished_by_a_repeat(run, source, folder, target):
    back_up(source, folder)
    run_until_killed(KILLED_RESTORE, target.home, folder)
    assert files_in(target.home / "blobs")
    with pytest.raises(StartupError, match="was cut short"):
        open_backend(target).__enter__()
    restore(target, folder)
    assert_whole(target)
    assert rows_of(target)["checkpoints"] == rows_of(source)["checkpoints"]

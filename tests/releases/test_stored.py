"""What any release has stored opens whole, and can be worked on."""

import re
from contextlib import closing, contextmanager

import numpy as np
import pytest

from tests.releases import filling, homes
from tests.releases.answers import answer_to, lacking
from tests.support.next_release import write_migrations
from tests.support.pictures import class_folders
from tests.support.server import running_server
from towerwatch.tracking.leftovers import sync
from towerwatch_server.backups.restoring import restore
from towerwatch_server.db import migrate
from towerwatch_server.db.copying import copy_rows
from towerwatch_server.db.database import Database
from towerwatch_server.settings import ServerSettings

YEARS = 10 * 365 * 86400
heavy, slow = pytest.mark.heavy, pytest.mark.slow


@pytest.fixture
def settings(request, stored, tmp_path):
    """Where today's server finds it: as it was left, unless a test names another way."""
    source, _, target = getattr(request, "param", "home").partition(" in ")
    database = request.getfixturevalue("postgres").create_database() if target else None
    found = ServerSettings(
        stored / "home" if source == "home" else tmp_path / "new", database=database
    )
    if source == "backup":
        restore(found, stored / "backup")
    elif database:  # With the schema of its day, so that it is PostgreSQL that gets migrated.
        file = ServerSettings(found.home).database_url
        with closing(Database(file)) as old, closing(Database(database)) as new:
            revision = migrate.revision_of(old)
            with old.read() as reading, new.write() as writing:
                migrate.run_migrations(writing.connection, revision)
                copy_rows(reading.connection, writing.connection)
    return found


@contextmanager
def serving(settings, release):
    """Its clock goes on from the recording, so the calendar has no say."""
    options = {"database": settings.database, "auth": True, "token": filling.TOKEN}
    with running_server(settings.home, with_duties=False, **options) as server:
        with server.backend.db.read() as tx:
            server.skip(homes.recorded(release)["time"] - tx.now)
        yield server


@pytest.fixture
def server(settings, release):
    with serving(settings, release) as started:
        yield started


def losses(server, answers):
    """Each place where today's answers lack something of these."""
    found = []
    with homes.root_of(server) as root:
        for question, then in answers.items():
            if (reply := root.get(question)).is_success:
                found += lacking(then, answer_to(reply), question, exact="/series" in question)
            else:
                found.append(f"{question}: {reply.status_code} {reply.text}")
    return found


def path_of(server, name):
    runs = [*server.api.items("/runs"), *server.api.items("/runs", trash=True)]
    return next(f"/runs/{run['id']}" for run in runs if run["name"] == name)


def ways(*default, slowly):
    marked = [pytest.param(way, marks=heavy) for way in default]
    marked += [pytest.param(way, marks=slow) for way in slowly]
    return pytest.mark.parametrize("settings", marked, indirect=True)


@ways("home", "backup in postgres", slowly=["home in postgres", "backup"])
def test_every_answer_stands(release, server):
    found = losses(server, homes.recorded(release)["answers"])
    # A restore gives what is in the trash its days anew.
    is_restored = server.backend.settings.home.name == "new"
    assert [line for line in found if not (is_restored and ".deleted_at was" in line)] == []


@ways(slowly=["home", "home in postgres"])
def test_years_of_cleaning_take_only_the_trash_and_the_events(release, server):
    trashed = path_of(server, "trashed")
    server.skip(YEARS)
    server.let_pass(1)
    server.clean()

    server.api.read(trashed, expect=404)
    perishable = re.compile(f"{trashed}|trash=true|/events$")
    answers = homes.recorded(release)["answers"]
    assert losses(server, {q: a for q, a in answers.items() if not perishable.search(q)}) == []


def test_a_migration_that_spoils_data_is_found(release, settings, tmp_path, monkeypatch):
    """This one adds a `+` to each run's name."""
    monkeypatch.setattr(migrate, "SCRIPTS", write_migrations(tmp_path / "migrations"))
    answers = homes.recorded(release)["answers"]
    of_runs = {q: a for q, a in answers.items() if re.fullmatch(r"/api/v1/runs/\w+", q)}
    with serving(settings, release) as server:
        found = losses(server, of_runs)
    assert len(found) == len(of_runs) > 0
    assert all(re.search(r"\.name was '(.*)', and is '\1\+'$", line) for line in found)


def test_a_chart_of_a_long_series_has_its_spike(server):
    """Thinning may improve, so its result is not among the answers."""
    chart = server.api.read(f"{path_of(server, 'tracked')}/series", name="long", max_points=100)
    points = dict(zip(chart["steps"], chart["values"], strict=True))
    assert chart["count"] == max(points) == filling.LONG_STEPS
    assert points.pop(filling.SPIKE_STEP) == 9
    assert points == {step: step % 4 for step in points}


def test_tracked_runs_go_on(server, stored):
    api, run = server.api, path_of(server, "running")
    assert api.log(run, "loss", [9.0], [9], batch_id="tail") == 0
    api.log(run, "loss", [0.25], [5])
    api.write(f"{run}/finish")
    assert api.read(f"{run}/series", name="loss")["values"] == [0.75, "NaN", 0.5, "Infinity", 0.25]
    assert api.write(f"{path_of(server, 'trashed')}/restore")["deleted_at"] is None

    sync(stored / "spool", server.url, filling.TOKEN, print)
    run = path_of(server, "unsent")
    assert (api.read(run)["state"], api.read(run)["params"]) == ("succeeded", {"lr": 0.1})
    assert api.read(f"{run}/series", name="loss")["values"] == [0.5, "NaN", 0.25]
    assert api.read(f"{run}/confusion")["matrix"] == [[3, 1], [0, 4]]
    assert api.get(f"{run}/files/notes.txt").text == "Logged during an outage.\n"


def items_of(api, run):
    """Of the run's oldest prediction, which is the recorded one."""
    return list(api.items(f"/predictions/{api.column(f'{run}/predictions', 'id')[-1]}/items"))


@heavy
@pytest.mark.xdist_group("in_process")
def test_a_downloaded_model_gives_what_was_predicted(server, tmp_path):
    import keras

    run, file = path_of(server, "classifier"), tmp_path / "model.keras"
    file.write_bytes(server.api.get(f"{run}/checkpoints/best/model.keras").content)
    pixels = filling.pictures_to_predict()[..., None].astype(np.float32)
    probabilities = np.asarray(keras.saving.load_model(file)(pixels))

    expected = [item["probability"] for item in items_of(server.api, run)]
    assert probabilities.max(axis=1) == pytest.approx(expected, abs=1e-4)


@ways("home", slowly=["backup in postgres"])
def test_the_paused_run_goes_on_as_its_unbroken_twin_did(server, tmp_path):
    api, run = server.api, path_of(server, "paused classifier")
    paused_at = api.write(f"{run}/resume")["step"]
    with filling.Workers(tmp_path, server) as cluster:
        cluster.start_worker("--once")
        ended = cluster.reaches(run, "succeeded")

    assert 0 < paused_at == ended["attempts"][-1]["start_step"] < ended["total_steps"] - 10
    ours, twins = (
        api.read(f"{one}/series", name="train/loss") for one in (run, path_of(server, "classifier"))
    )
    assert ours["steps"] == twins["steps"]
    # These need the weights, Adam's moments and the place in the epoch. Another processor rounds
    # differently, and later steps may drift.
    soon = slice(paused_at + 10)
    assert ours["values"][soon] == pytest.approx(twins["values"][soon], rel=1e-3, abs=1e-5)
    # The loop still writes each series under its name, and ends with a model.
    for name in api.read(path_of(server, "classifier"))["summary"]:
        if not name.startswith("system/"):
            assert api.read(f"{run}/series", name=name)["steps"][-1] == ended["total_steps"], name
    assert api.read(f"{run}/checkpoints/latest/card.json")["origin"]["step"] == ended["step"]


@slow
def test_a_worker_trains_predicts_and_evaluates_with_all_the_rest(server, tmp_path):
    api = server.api
    archives = {
        "classifier": class_folders(filling.pictures_to_predict(), ["new"] * 3),
        "segmenter": filling.scan_files("new", 9)["new/t1.nii.gz"],
    }
    with filling.Workers(tmp_path, server) as cluster:
        cluster.start_worker()
        api.write(f"{path_of(server, 'paused segmenter')}/resume")
        for name in ("paused segmenter", "queued"):
            cluster.reaches(path_of(server, name), "succeeded")
        for name, archive in archives.items():
            run = path_of(server, name)
            (then,) = api.column(f"{run}/evaluations", "metrics")
            now = api.read(filling.infer(api, run, "evaluations"))["metrics"]
            assert {key: now[key] for key in then} == pytest.approx(then, abs=0.01)
            items = api.items(filling.infer(api, run, "predictions", archive) + "/items")
            found = [(item["prediction"], item["shape"]) for item in items]
            assert found == [(item["prediction"], item["shape"]) for item in items_of(api, run)]

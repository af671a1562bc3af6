"""Predicting, evaluating, and collecting a run's checkpoints."""

import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.fake_worker import ENVIRONMENT, LAYERS
from towerwatch.api import Api
from towerwatch.wire.reports import Started
from towerwatch.wire.runs import Run
from towerwatch.wire.warm_start import Loaded, WarmStart
from towerwatch_cli import downloading
from towerwatch_cli.following import follow_checkpoints

pytestmark = pytest.mark.heavy


@pytest.fixture
def trained(submit, worker):
    run = submit("--name=m")
    worker.claim().start().finish(0.1, 0.2)
    return run


@pytest.fixture
def meanwhile():
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit


def test_several_files_and_folders_go_as_one_archive(cli, trained, worker, meanwhile, tmp_path):
    for name in ("in/a.png", "in/cats/b.png", "in/notes.txt", "in/other.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)

    def work():
        attempt = worker.claim(wait=30)
        with tarfile.open(fileobj=io.BytesIO(attempt.fetch(attempt.job.upload))) as tar:
            attempt.predict(*tar.getnames()).end()

    meanwhile(work)
    done = cli("predict", trained, "in/a.png", "in/cats", "in/cats/../notes.txt", "--top=2")
    assert [line.split() for line in done.out.splitlines()[1:]] == [
        ["in/a.png", "class1", "0.5000", "class0", "0.2500"],
        ["in/cats/b.png", "class1", "0.5000", "class0", "0.2500"],
        ["in/notes.txt", "-", "-", "It", "is", "text."],
    ]
    assert "2 classified, 1 failed" in done.err

    prediction = cli("prediction", "list", trained).out.splitlines()[1].split()[0]
    cli("prediction", "show", prediction, "--csv=out/all.csv")
    assert (tmp_path / "out/all.csv").read_text().count("\n") == 4
    cli("prediction", "remove", prediction)
    assert cli("prediction", "list", trained, "--json").out == "[]\n"


def test_a_prediction_that_cannot_work_uploads_nothing(server, cli, trained, submit, tmp_path):
    (tmp_path / "a.png").write_bytes(b"x")
    stored = server.stored_files()
    for arguments, cause in (
        ([trained, "a.png", "--embedding"], "--csv FILE or --json"),
        ([trained, "a.png", "--csv=a.png"], "--overwrite"),
        ([trained, "a.png", "--output=masks"], "classifies pictures. Leave out --output"),
        ([trained, "a.png", "b.png"], "b.png: No such file"),
        ([submit(), "a.png"], "no checkpoint"),
    ):
        assert cause in cli("predict", *arguments, status=1).err
    assert server.stored_files() == stored


def test_evaluate_shows_the_scores_or_the_failure(cli, trained, worker, meanwhile):
    meanwhile(lambda: worker.claim(wait=30).evaluate().end())
    lines = [line.split() for line in cli("evaluate", trained, "--tta=flips").out.splitlines()]
    for line in (["tta", "flips"], ["accuracy", "0.5"], ["class0", "1", "0.5", "1", "0.6667"]):
        assert line in lines

    meanwhile(lambda: worker.claim(wait=30).end("failed", "No good."))
    assert "ended as failed: No good." in cli("evaluate", trained, status=1).err
    assert len(cli("evaluation", "list", trained).out.splitlines()) == 3


def test_following_gives_each_checkpoint_once_and_ends_with_the_run(server, cli, submit, worker):
    run = submit("--set=epochs=3")
    attempt = worker.claim().start().epoch(0.3)
    api = Api(server.url)
    coming = follow_checkpoints(api, api.get(f"/runs/{run}", Run))
    attempt.epoch(0.2)  # between reading the run and listing its checkpoints
    assert [next(coming).step, next(coming).step] == [4, 8]
    attempt.train(9).checkpoint()
    assert next(coming).kind == "resume"
    attempt.finish(0.1)
    assert [one.step for one in coming] == [12]

    lines = cli("checkpoints", run, "--follow", "--json").out.splitlines()
    assert [json.loads(line)["value"] for line in lines] == [0.3, 0.2, 0.1]
    assert cli("checkpoints", run, "--follow").out.splitlines()[-1].endswith("best")


def test_download_all_indexes_only_what_it_saved(cli, submit, worker, monkeypatch, tmp_path):
    run = submit("--name=m", "--set=epochs=4", "--set=checkpoints.keep_best=1")
    attempt = worker.claim().start().epoch(0.3).epoch(0.4).epoch(float("nan"))
    save = downloading.save

    def save_as_training_goes_on(*arguments):
        save(*arguments)
        if attempt.step == 12:
            attempt.finish(0.2)

    monkeypatch.setattr(downloading, "save", save_as_training_goes_on)
    assert "step 8 was pruned" in cli("download", run, "--all", "-o", "all").err
    index = json.loads((tmp_path / "all/best_checkpoints").read_text())
    assert index == {"model-16.keras": 0.2}
    assert len(list((tmp_path / "all").iterdir())) == 7
    for step in (4, 12, 16):
        assert (tmp_path / f"all/model-{step}.keras").read_text() == f"model of m at {step}"
        card = json.loads((tmp_path / f"all/model-{step}.card.json").read_text())
        assert card["origin"]["step"] == step

    assert "--overwrite" in cli("download", run, "--all", "-o", "all", status=1).err
    assert "--all takes no" in cli("download", run, "--all", "--checkpoint=best", status=1).err


def test_show_says_what_the_init_loaded(cli, trained, submit, worker):
    run = submit(f"--set=init.run={trained}")
    assert "not loaded" in cli("show", run).out
    loaded = [Loaded(name="a", source="a")]
    start = WarmStart(origin="the run m", loaded=loaded, fresh=[], unused=["b", "c"])
    facts = {"environment": ENVIRONMENT, "layers": LAYERS, "variables": [], "inexact_reasons": []}
    worker.claim().report(Started(**facts, warm_start=start))
    assert "1 loaded, 0 fresh, 2 unused, from the run m" in cli("show", run).out

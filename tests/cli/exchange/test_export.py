"""`towerwatch export`."""

import csv
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import h5py
import pytest

from tests.server.examples.conftest import Recorder
from tests.support.fake_examples import FakeLedger
from tests.support.fake_segmenter import VOXELS, add_volumes, evaluate_cases, score_epoch, segment
from tests.support.volumes import case_of, phantom
from towerwatch.api import file_route
from towerwatch.connection import UnreachableError
from towerwatch_cli.exchange import series_export, stored_series
from towerwatch_cli.exchange.saving import safe_path

PARAMS = {"lr": 0.5, "layers": 3, "bn": True, "name": "adam", "size": [8, 8]}
POINTS = "steps", "values", "times"


@pytest.fixture
def run(server):
    run = server.api.write("/runs", {"params": PARAMS})
    path = f"/runs/{run['id']}"
    server.api.log(path, "val/loss", [0.1, math.nan, -math.inf, 1e300, 2], [-1, 2, 2, 3, 2**40])
    server.api.log(path, '=HYPERLINK("a";"b"),损失', [1])
    server.api.log(path, "'quoted", [1])
    server.api.write(f"{path}/finish", {})
    return run


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_csv_keeps_text_as_text_and_imports_as_it_was(cli, imported, stored, run, monkeypatch):
    monkeypatch.setattr(stored_series, "PAGE_POINTS", 1)
    assert cli("export", run["id"][:6], "-o", "a.csv").out == "Saved a.csv.\n"
    text = Path("a.csv").read_text(encoding="utf-8")
    names = {row["name"] for row in csv.DictReader(text.splitlines())}
    assert names == {"val/loss", '\'=HYPERLINK("a";"b"),损失', "''quoted"}
    assert cli("export", run["id"], "-o", "-").out == text
    os.mkfifo("pipe.csv")
    assert "a pipe" in cli("export", run["id"], "-o", "pipe.csv", "--overwrite", status=1).err
    assert stored(imported("csv", "a.csv")[0], POINTS) == stored(run, POINTS)


READER = """
import json, sys
sys.modules["tensorflow"] = None  # TensorBoard then starts in a moment, with its own reader.
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata

events = EventAccumulator(sys.argv[1], size_guidance={"scalars": 0}).Reload()
[content] = events.PluginTagToContent("hparams").values()
params = metadata.parse_session_start_info_plugin_data(content).hparams
print(json.dumps([
    {tag: [(e.step, str(e.value), e.wall_time) for e in events.Scalars(tag)]
     for tag in events.Tags()["scalars"]},
    {name: getattr(value, value.WhichOneof("kind")) for name, value in params.items()},
]))
"""


@pytest.mark.heavy
def test_tensorboards_own_reader_reads_the_events(cli, imported, server, stored, run):
    cli("export", run["id"], "--format=tensorboard", "-o", "tb")
    series, params = json.loads(subprocess.check_output([sys.executable, "-c", READER, "tb"]))
    steps, values, times = zip(*series["val/loss"], strict=True)
    assert series.keys() == stored(run).keys()
    assert values == ("0.10000000149011612", "nan", "-inf", "inf", "2.0")
    assert list(zip(steps, times, strict=True)) == stored(run, ["steps", "times"])["val/loss"]
    assert params == PARAMS | {"size": "[8, 8]"}
    [back] = imported("tensorboard", "tb")
    assert server.api.read(f"/runs/{back['id']}")["params"] == params
    second = cli("export", back["id"], "--format=tensorboard", "-o", "tb", "--overwrite", status=1)
    assert "is of another run" in second.err
    assert len(tree("tb")) == 1


@pytest.mark.heavy
def test_a_folder_has_a_tracked_runs_files_and_replaces_only_its_own(cli, server, run):
    files = {"plots/a b%?#.png": b"picture", "empty": b"", "x" * 300 + ".txt": b"long"}
    for name, content in files.items():
        server.api.put(file_route(run["id"], name), content=content).raise_for_status()
    confusion = {"step": 5, "classes": ["cat", "dog"], "matrix": [[4, 1], [0, 5]]}
    server.api.write(f"/runs/{run['id']}/confusion", confusion, method="PUT")
    assert "is saved as files/xxx" in cli("export", run["id"], "-o", "new/out").err
    saved = tree("new/out")
    assert json.loads(saved["run.json"]) == server.api.read(f"/runs/{run['id']}")
    assert saved["series.csv"].decode() == cli("export", run["id"], "-o", "-").out
    assert sorted(tree("new/out/files").values()) == sorted(files.values())
    assert json.loads(saved["confusion/epoch-1.json"]).items() >= confusion.items()
    assert saved["files/plots/a b%?#.png"] == b"picture"
    assert "weight-stats.h5" not in saved

    Path("new/out/notes.txt").write_bytes(b"mine")
    Path("new/out/files/stale").touch()
    assert "--overwrite" in cli("export", run["id"], "-o", "new/out", status=1).err
    assert "other things" in cli("export", run["id"], "-o", "new", "--overwrite", status=1).err
    cli("export", run["id"], "-o", "new/out", "--overwrite")
    assert tree("new/out") == saved | {"notes.txt": b"mine"}

    Path("new/out/run.json").write_text('{"id": 1, "status": "COMPLETED"}')  # Another tool's.
    assert "other things" in cli("export", run["id"], "-o", "new/out", "--overwrite", status=1).err
    assert tree("new/out").keys() == {*saved, "notes.txt"}


@pytest.mark.heavy
def test_a_folder_has_the_models_that_mlflow_logged_for_the_run(cli, server, run):
    def logged(**fields):
        new = {"experiment_id": "0", "name": "net", **fields}
        reply = server.api.post(f"{server.url}/api/2.0/mlflow/logged-models", json=new)
        return reply.raise_for_status().json()["model"]["info"]["model_id"]

    model, _ = logged(source_run_id=run["id"]), logged()
    files = {"MLmodel": b"flavors", "data/a b#/model.keras": b"weights"}
    for name, content in files.items():
        address = f"{server.url}/api/2.0/mlflow-artifacts/artifacts/0/models/{model}/artifacts"
        server.api.put(f"{address}/{quote(name)}", content=content).raise_for_status()
    server.api.write(f"/runs/{run['id']}", {"project": "elsewhere"}, method="PATCH")
    cli("export", run["id"], "-o", "out")
    assert [folder.name for folder in Path("out/logged-models").iterdir()] == [model]
    assert tree(f"out/logged-models/{model}/files") == files
    assert json.loads(tree(f"out/logged-models/{model}")["model.json"])["info"]["name"] == "net"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["csv", "tensorboard", "folder"])
def test_an_export_that_fails_or_is_refused_leaves_what_was_there(cli, run, monkeypatch, kind):
    command = "export", run["id"], f"--format={kind}", "-o"
    cli(*command, "out/first")
    before = tree("out")
    assert "--overwrite" in cli(*command, "out/first", status=1).err

    def cut_off(*arguments):
        yield from stored_series.pages(*arguments)
        raise UnreachableError("The line is down.")

    monkeypatch.setattr(series_export, "pages", cut_off)
    cli(*command, "out/first", "--overwrite", status=1)
    cli(*command, "out/second", status=1)
    assert tree("out") == before


def test_no_name_leaves_the_folder_or_lands_on_another(tmp_path):
    names = ["../a", "/a", "a/../../b", "..\\a", ".._a", ".", "a//b", "a/b", "é" * 200, "é" * 201]
    paths = {(tmp_path / safe_path(name)).resolve() for name in names}
    assert len(paths) == len(names)
    assert all(tmp_path.resolve() in path.parents for path in paths)
    assert max(len(path.name.encode()) for path in paths) < 230


@pytest.mark.slow
def test_a_queued_run_is_saved_with_all_that_it_has_so_far(cli, imported, server, submit, worker):
    run = submit()
    assert "is queued" in cli("export", run, "-o", "early").err
    assert not any(name.startswith(("models", "examples")) for name in tree("early"))

    attempt = worker.claim().start()
    attempt.log("hello\n")
    Recorder(FakeLedger(attempt)).epoch().epoch()
    cli("export", run, "-o", "out")
    saved, path = tree("out"), f"/runs/{run}"
    best = server.api.read(path)["best"]["step"]
    for name, route in {
        "log.txt": "log",
        "epochs.csv": "epochs.csv",
        "confusion/epoch-1.json": "confusion?epoch=1",
        "confusion/epoch-2.json": "confusion?epoch=2",
        "examples/train.csv": "examples.csv?split=train&epoch=all",
        "examples/validation.h5": "examples.h5?epoch=all",
        f"models/model-{best}.keras": "checkpoints/best/model.keras",
        f"models/model-{best}.card.json": "checkpoints/best/card.json",
    }.items():
        assert saved[name] == server.api.get(f"{path}/{route}").raise_for_status().content, name
    for name in ("findings", "checkpoints"):
        assert json.loads(saved[f"{name}.json"]) == list(server.api.items(f"{path}/{name}"))
    with h5py.File("out/weight-stats.h5") as statistics:
        steps = server.api.read(f"{path}/weight-stats")["steps"]
        assert statistics["wtdiffnorms"].shape[-1] == len(steps) > 0
    [epochs] = imported("csv", "out/epochs.csv")
    assert server.api.read(f"/runs/{epochs['id']}")["summary"]["val/loss"]["count"] == 2


def start_prediction(server, run):
    upload = server.api.post("/uploads?filename=a", content=b"x").raise_for_status().json()
    return server.api.write(f"/runs/{run}/checkpoints/best/predictions", {"upload": upload["id"]})


@pytest.mark.slow
def test_evaluations_and_predictions_are_saved_with_their_run(cli, server, submit, worker):
    run = submit()
    worker.claim().start().finish(0.1, 0.2)
    evaluate = f"/runs/{run}/checkpoints/best/evaluations"
    scored = f"evaluations/{server.api.write(evaluate, {})['id']}"
    worker.claim().evaluate(labels=(0, 1), predictions=(0, 0), losses=(0.5, 1.5)).end()
    predicted = f"predictions/{start_prediction(server, run)['id']}"
    worker.claim().predict("a.png").end()
    waiting = f"evaluations/{server.api.write(evaluate, {})['id']}"
    cli("export", run, "-o", "out")

    saved = {name: json.loads(content) for name, content in tree(f"out/{scored}").items()}
    assert saved["evaluation.json"]["metrics"] == {"loss": 1, "accuracy": 0.5}
    assert saved["confusion.json"]["matrix"] == [[1, 0, 0], [1, 0, 0], [0, 0, 0]]
    assert [example["loss"] for example in saved["examples.json"]] == [0.5, 1.5]
    assert list(tree(f"out/{waiting}")) == ["evaluation.json"]
    saved = tree(f"out/{predicted}")
    assert saved.keys() == {"prediction.json", "items.csv"}
    assert saved["items.csv"] == server.api.get(f"/{predicted}/items.csv").content


@pytest.mark.slow
def test_a_segmenter_is_saved_with_its_cases(cli, server, worker):
    cases = [case_of(*phantom(seed, (8, 8, 8))) for seed in range(3)]
    add_volumes(server.api, worker, cases, train=2)
    run = cli("submit", "--set=dataset=scans").out.strip()
    score_epoch(worker.claim().start(), [cases[2].truth.read()], [[0.25, math.nan]]).end()
    prediction, attempt = start_prediction(server, run), worker.claim()
    segment(attempt, 0, "notes")
    segment(attempt, 1, "../a.nii", b"mask")
    attempt.end()
    evaluation = server.api.write(f"/runs/{run}/checkpoints/best/evaluations", {})
    evaluate_cases(attempt := worker.claim(), [cases[2].truth.read()], [[0.25, 0.75]])
    attempt.end()
    cli("export", run, "-o", "out")
    saved = tree("out")
    assert b"case_2" in saved["examples/validation.csv"]
    assert json.loads(saved["confusion/epoch-1.json"])["matrix"] == VOXELS
    assert saved[f"predictions/{prediction['id']}/masks/a_mask.nii.gz"] == b"mask"
    assert json.loads(saved[f"evaluations/{evaluation['id']}/examples.json"])[0]["dice"] == 0.5

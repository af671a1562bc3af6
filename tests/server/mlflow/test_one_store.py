"""What MLflow's clients log is an ordinary tracked run, and our own runs can be read by them."""

import math

import pytest

from tests.support.server import Api, running_server
from towerwatch_server.mlflow.tables import model_points
from towerwatch_server.runs import tracked


def point(key, value, step=0, timestamp=1000, **more):
    return {"key": key, "value": value, "step": step, "timestamp": timestamp, **more}


def as_dict(pairs):
    return {pair["key"]: pair["value"] for pair in pairs}


def status(mlflow, run):
    return mlflow.read("/runs/get", run_id=run, unknown=1)["run"]["info"]["status"]


def test_a_logged_run_is_a_tracked_run(api, mlflow, files, start):
    experiment = mlflow.write("/experiments/create", {"name": "cats"})["experiment_id"]
    note = {"key": "mlflow.note.content", "value": "Why"}
    run = start(experiment_id=experiment, run_name="a", user_id="kim", start_time=1500, tags=[note])
    metrics = [point("val/AR@100", "-Infinity", 2), point("val/AR@100", 0.5, "1", "1250")]
    metrics.append(point("system/cpu_utilization_percentage", 50, step=360))
    batch = {"metrics": metrics, "params": [{"key": "rate", "value": "0.1"}], "unknown": 1}
    mlflow.write("/runs/log-batch", {"run_uuid": run, **batch}, 200)
    files.write(f"/{experiment}/{run}/artifacts/plots/a.txt", None, 200, "PUT", content=b"text")
    mlflow.write("/runs/update", {"run_id": run, "status": "KILLED", "end_time": 2000}, 200)

    [found] = api.items("/runs", filter="params.rate < 1")
    shown = [found[field] for field in ("id", "kind", "project", "name", "submitter", "state")]
    assert shown == [run, "tracked", "cats", "a", "kim", "cancelled"]
    assert (found["started_at"], found["tags"]) == ("1970-01-01T00:00:01.500000Z", {})
    assert (found["step"], api.read(f"/runs/{run}")["notes"]) == (2, "Why")
    series = api.read(f"/runs/{run}/series", name="val/AR@100")
    assert (series["values"], series["times"]) == ([0.5, "-Infinity"], [1.25, 1])
    assert api.get(f"/runs/{run}/files/plots/a.txt").content == b"text"


def test_deleting_the_note_of_an_imported_run_leaves_none(api, mlflow, track):
    path = track(name="a", notes="Why", tags={"mlflow.note.content": "Why"})
    mlflow.write("/runs/delete-tag", {"run_id": path[6:], "key": "mlflow.note.content"})
    tags = mlflow.read("/runs/get", run_id=path[6:])["run"]["data"]["tags"]
    assert (as_dict(tags), api.read(path)["notes"]) == ({"mlflow.runName": "a"}, "")


def test_our_own_tracked_run_is_in_the_default_experiment(api, mlflow, track):
    path = track(params={"net": {"depth": 3}, "bias": None, "name": "x"}, tags={"a": "b"})
    api.log(path, "loss", [2, math.nan])
    [run] = mlflow.write("/runs/search", {"experiment_ids": [0]})["runs"]
    assert as_dict(run["data"]["params"]) == {"net.depth": "3", "bias": "null", "name": "x"}
    assert as_dict(run["data"]["metrics"]) == {"loss": "NaN"}
    assert as_dict(run["data"]["tags"]) == {"a": "b", "mlflow.runName": api.read(path)["name"]}


def test_writes_that_are_sent_again_change_nothing(server, api, mlflow, start):
    run = start()
    new = {"experiment_id": "0", "source_run_id": run}
    model = mlflow.write("/logged-models", new)["model"]["info"]["model_id"]
    data = {"name": "d", "digest": "1", "source_type": "local", "source": "{}"}
    record = '{"run_id": "r", "artifact_path": "m", "utc_time_created": "t", "flavors": {}}'
    writes = {
        "/runs/log-metric": point("a", "NaN", model_id=model),
        "/runs/log-batch": {"metrics": [point("a", 1, 1)] * 2, "params": [{"key": "p"}]},
        "/runs/log-inputs": {"datasets": [{"dataset": data}], "models": [{"model_id": model}]},
        "/runs/outputs": {"models": [{"model_id": model, "step": 3}]},
        "/runs/log-model": {"model_json": record},
        f"/logged-models/{model}/params": {"params": [{"key": "p", "value": "1"}]},
        "/runs/update": {"status": "FINISHED"},
    }

    def state_after_all():
        for path, body in writes.items():
            mlflow.write(path, {"run_id": run, **body}, 200)
        with server.backend.db.read() as tx:
            stored = tx.all(model_points.select())
        return api.read(f"/runs/{run}"), mlflow.read("/runs/get", run_id=run), stored

    first = state_after_all()
    server.skip(5)
    assert state_after_all() == first
    assert first[0]["summary"]["a"]["count"] == 2


def test_a_models_points_with_no_number_or_no_data_set_come_last(mlflow, start):
    model = mlflow.write("/logged-models", {"experiment_id": "0"})["model"]["info"]["model_id"]
    sent = [("NaN", None), (1, None), (1, "test")]
    metrics = [point("a", value, model_id=model, dataset_name=name) for value, name in sent]
    mlflow.write("/runs/log-batch", {"run_id": start(), "metrics": metrics})
    found = mlflow.read(f"/logged-models/{model}")["model"]["data"]["metrics"]
    assert [(one["value"], one.get("dataset_name")) for one in found] == sent[::-1]


def test_a_batch_is_stored_whole_or_not_at_all(api, mlflow, start):
    run = start()
    batch = {"params": [{"key": "p"}], "metrics": [point("a", 1), point("b", 1, model_id="m-1")]}
    assert "'m-1'" in mlflow.write("/runs/log-batch", {"run_id": run, **batch}, 404)["message"]
    shown = api.read(f"/runs/{run}")
    assert (shown["params"], shown["summary"]) == ({}, {})


@pytest.mark.heavy
def test_a_silent_run_is_lost_late_and_any_write_brings_it_back(tmp_path):
    with (
        running_server(tmp_path, with_duties=False, mlflow_silence_seconds=100) as server,
        Api(server.url, "/api/2.0/mlflow") as mlflow,
    ):
        ours, resumed = (server.api.write("/runs", {})["id"] for _ in range(2))
        run = mlflow.write("/runs/create", {})["run"]["info"]["run_id"]
        mlflow.write("/runs/update", {"run_id": resumed, "status": "RUNNING"})
        server.let_pass(60)
        assert server.api.column("/runs", "id", state="lost") == [ours]
        server.let_pass(50)
        assert server.api.column("/runs", "state") == ["lost"] * 3
        assert status(mlflow, run) == "KILLED"
        mlflow.write("/runs/set-tag", {"run_id": run, "key": "a", "value": "b"})
        assert status(mlflow, run) == "RUNNING"


def test_a_nested_runs_writes_keep_the_runs_around_it_alive(server, api, mlflow, start):
    def nest(inner, outer):
        mlflow.write(
            "/runs/set-tag", {"run_id": inner, "key": "mlflow.parentRunId", "value": outer}
        )

    def after(seconds):
        server.skip(seconds)
        with server.backend.db.write() as tx:
            tracked.mark_silent_runs_lost(tx, 45)
        return api.column("/runs", "id", state="lost")

    other, top, middle, inner = (start() for _ in range(4))
    for pair in ((inner, middle), (middle, top), (top, inner)):  # even in a circle
        nest(*pair)
    assert after(3000) == []
    mlflow.write("/runs/log-metric", {"run_id": inner, **point("a", 1)})
    assert after(3000) == [other]


def test_a_queued_run_can_be_read_with_its_best_model(api, mlflow, files, submit, worker):
    path = submit()
    run = path[6:]
    assert status(mlflow, run) == "SCHEDULED"
    assert mlflow.read("/artifacts/list", run_id=run)["files"] == []
    worker.claim().start().epoch(0.5).epoch(0.25).epoch(0.75).end()
    api.write(f"{path}/files/notes.txt", method="PUT", content=b"mine")

    wanted = "params.epochs = '3' and metrics.`val/loss` > 0.5 and status = 'FINISHED'"
    [found] = mlflow.write("/runs/search", {"experiment_ids": ["0"], "filter": wanted})["runs"]
    assert found["info"]["run_id"] == run
    history = mlflow.read("/metrics/get-history", run_id=run, metric_key="val/loss")["metrics"]
    assert [(m["step"], m["value"]) for m in history] == [(4, 0.5), (8, 0.25), (12, 0.75)]
    assert mlflow.read("/artifacts/list", run_id=run)["files"] == [
        {"path": "best", "is_dir": True},
        {"path": "notes.txt", "is_dir": False, "file_size": 4},
    ]
    listed = mlflow.read("/artifacts/list", run_id=run, path="best")["files"]
    assert [file["path"] for file in listed] == ["best/card.json", "best/model.keras"]
    assert files.get(f"/0/{run}/artifacts/best/model.keras").content == b"model of trial at 8"
    card = api.read(f"{path}/checkpoints/best/card.json")
    assert files.read(f"/0/{run}/artifacts/best/card.json") == card


def test_a_queued_run_cannot_be_written(api, mlflow, files, submit):
    path = submit(tags={"a": "b"})
    before, body = api.read(path), {"run_id": path[6:], **point("a", 1), "status": "KILLED"}
    routes = "update delete restore log-metric log-parameter log-batch set-tag delete-tag outputs"
    refusals = [mlflow.write(f"/runs/{route}", body, 400) for route in routes.split()]
    refusals += [files.write(f"/0/{path[6:]}/artifacts/a", 1, 400, m) for m in ("PUT", "DELETE")]
    refusals.append(mlflow.write("/experiments/delete", {"experiment_id": "0"}, 400))
    assert all("can only read" in refusal["message"] for refusal in refusals)
    assert api.read(path) == before


def test_a_deleted_experiment_comes_back_when_one_of_our_runs_names_it(api, mlflow, start, track):
    experiment = mlflow.write("/experiments/create", {"name": "cats"})
    run = start(**experiment)
    mlflow.write("/experiments/delete", experiment)
    assert api.column("/runs", "id", trash=True) == [run]
    track(project="cats")
    assert (
        mlflow.read("/experiments/get", **experiment)["experiment"]["lifecycle_stage"] == "active"
    )


def test_a_run_that_moves_to_another_project_keeps_its_artifact_uri_working(api, files, start):
    run = start()
    api.write(f"/runs/{run}", {"project": "elsewhere"}, method="PATCH")
    files.write(f"/0/{run}/artifacts/a.txt", None, 200, "PUT", content=b"1")
    assert api.column(f"/runs/{run}/files", "name") == ["a.txt"]


@pytest.mark.parametrize("deleted", ["run", "model"])
def test_a_models_files_go_a_week_after_it_or_its_run(server, api, mlflow, files, start, deleted):
    run = start()
    new = {"experiment_id": "0", "source_run_id": run}
    model = mlflow.write("/logged-models", new)["model"]["info"]["model_id"]
    files.write(f"/0/models/{model}/artifacts/net", None, 200, "PUT", content=b"weights")
    assert api.read(f"/runs/{run}")["size_bytes"] == 7
    if deleted == "run":
        mlflow.write("/runs/delete", {"run_id": run})
    else:
        mlflow.write(f"/logged-models/{model}", method="DELETE")
    server.clean()
    assert server.stored_files() == [b"weights"]
    server.skip(7 * 86400)
    server.clean()
    assert server.stored_files() == []
    mlflow.read(f"/logged-models/{model}", 404, allow_deleted=True)

"""MLflow's clients resend a 5xx for minutes, so whatever is sent gets a clear 200, 400 or 404."""

import base64
import hashlib
import json
import tracemalloc
from urllib.parse import quote

import httpx
import pytest

from tests.server.http.test_bad_input import (
    ODD_CURSORS,
    ODD_TEXTS,
    ODD_VALUES,
    fields_of,
    with_value,
)

CODES = {
    400: {"INVALID_PARAMETER_VALUE", "RESOURCE_ALREADY_EXISTS"},
    404: {"RESOURCE_DOES_NOT_EXIST", "ENDPOINT_NOT_FOUND"},
}
AS_JSON = {"Content-Type": "application/json"}


def assert_answered(reply):
    if reply.status_code != 200:
        sent = reply.request.url, reply.request.content[:300], reply.text
        assert reply.json().get("error_code") in CODES.get(reply.status_code, ()), sent


@pytest.fixture
def run(start):
    return start()


@pytest.fixture
def model(mlflow):
    return mlflow.write("/logged-models", {"experiment_id": "0"})["model"]["info"]["model_id"]


def sound_bodies(run, model):
    pair, of_run, of_experiment = {"key": "k", "value": "v"}, {"run_id": run}, {"experiment_id": 0}
    on = {"dataset_name": "d", "dataset_digest": "1"}
    point = {"key": "k", "value": 1, "step": 1, "timestamp": 1, "model_id": model, **on}
    data = {"name": "d", "digest": "1", "source_type": "t", "source": "s", "schema": ""}
    search = {"filter": "", "max_results": 1, "page_token": ""}
    within = {"experiment_ids": ["0"], **search}
    record = '{"run_id": "r", "artifact_path": "m", "utc_time_created": "t", "flavors": {}}'
    return {
        "/experiments/create": {"name": "a", "artifact_location": "s3://b", "tags": [pair]},
        "/experiments/update": of_experiment | {"new_name": "b"},
        "/experiments/set-experiment-tag": of_experiment | pair,
        "/experiments/search": search | {"view_type": "ALL", "order_by": ["name"]},
        "/runs/create": of_experiment | {"run_name": "a", "user_id": "a", "start_time": 1},
        "/runs/update": of_run | {"status": "FAILED", "end_time": 1, "run_name": "b"},
        "/runs/log-metric": of_run | point,
        "/runs/log-batch": of_run | {"params": [pair], "tags": [pair | {"key": "mlflow.runName"}]},
        "/runs/log-inputs": of_run | {"datasets": [{"dataset": data, "tags": [pair]}]},
        "/runs/outputs": of_run | {"models": [{"model_id": model, "step": 1}]},
        "/runs/log-model": of_run | {"model_json": record},
        "/runs/search": within | {"order_by": ["metrics.k"], "run_view_type": "ALL"},
        "/logged-models": of_experiment | {"name": "a", "source_run_id": run, "params": [pair]},
        "/logged-models/search": within | {"datasets": [on], "order_by": [{"field_name": "name"}]},
    }


@pytest.mark.slow
def test_odd_values_in_each_field_of_each_body(api, mlflow, run, model):
    for path, body in sound_bodies(run, model).items():
        mlflow.write(path, body, 200)
        for field in [(), *fields_of(body)]:
            for value in [*ODD_VALUES, *ODD_TEXTS]:
                text = json.dumps(with_value(body, field, value))
                assert_answered(mlflow.post(path, content=text, headers=AS_JSON))
    for kind in ("runs", "experiments", "logged-models"):
        mlflow.write(f"/{kind}/search", {"experiment_ids": ["0"]}, 200)
    api.read("/runs", limit=1000)


@pytest.mark.slow
def test_odd_text_in_queries_paths_and_searches(mlflow, files, run, model):
    tokens = [base64.urlsafe_b64encode(cursor).decode() for cursor in ODD_CURSORS]
    for path, query in {
        "/experiments/get": {"experiment_id": "0"},
        "/experiments/get-by-name": {"experiment_name": "Default"},
        "/experiments/search": {"max_results": 1, "filter": "", "order_by": "name"},
        "/artifacts/list": {"run_id": run, "path": ""},
        "/metrics/get-history": {"run_id": run, "metric_key": "a", "max_results": 1},
    }.items():
        mlflow.read(path, **query)
        odd = [{name: text} for name in query for text in ODD_TEXTS]
        for change in [*odd, *({"page_token": token} for token in tokens)]:
            assert_answered(mlflow.get(path, params=query | change))
    for text in [quote(text, safe="") for text in [*ODD_TEXTS, "a/../../b", "a\\..\\b"]]:
        assert_answered(mlflow.get(f"/logged-models/{text}"))
        assert_answered(mlflow.delete(f"/logged-models/{model}/tags/{text}"))
        for method in ("PUT", "GET", "DELETE"):
            assert_answered(files.request(method, f"/0/{run}/artifacts/{text}"))
    keys = "name status start_time experiment_id metrics.a params.a tags.a datasets.name best.a"
    for kind in ("runs", "experiments", "logged-models"):
        for key in keys.split():
            order = [{"field_name": key} if kind == "logged-models" else key] * 10
            tests = ("< 1e999", "like '%'", "like 1", "in ('a')", "is null")
            for body in [{"order_by": order}, *({"filter": f"{key} {test}"} for test in tests)]:
                body["experiment_ids"] = ["0"]
                assert_answered(mlflow.post(f"/{kind}/search", json=body))


def test_pages_follow_on_under_the_longest_order(mlflow, start):
    runs = [start(start_time=at) for at in range(3)]
    for run, value in zip(runs, ("Infinity", "-Infinity", "Infinity"), strict=True):
        point = {"key": "m0", "value": value, "timestamp": 1}
        mlflow.write("/runs/log-metric", {"run_id": run, **point})
    order = [f"metrics.m{n} DESC" for n in range(10)]
    search, found = {"experiment_ids": ["0"], "order_by": order, "max_results": 1}, []
    for _ in runs:
        page = mlflow.write("/runs/search", search)
        search["page_token"] = page.get("next_page_token")
        found += [run["info"]["run_id"] for run in page["runs"]]
    assert (found, search["page_token"]) == ([runs[2], runs[0], runs[1]], None)


def test_a_refusal_names_its_cause(mlflow, files, run):
    def message(path, **body):
        return mlflow.write(path, body, 400)["message"]

    assert "metrics.0.timestamp" in message("/runs/log-batch", run_id=run, metrics=[{"key": "a"}])
    assert "got 'cats'" in message("/runs/create", experiment_id="cats")
    assert "Did you mean 'run_name'?" in message("/runs/search", filter="runname = 'a'")
    assert message("/runs/search", page_token="?").startswith("page_token:")
    assert "status" in message("/runs/update", run_id=run, end_time=1)
    mlflow.write("/experiments/create", {"name": "cats"})
    assert "exists" in message("/experiments/update", experiment_id="0", new_name="cats")
    for body in (b"", b"{", b"\xff\xfe\xfd", b"[" * 100_000):
        mlflow.write("/runs/log-batch", expect=400, content=body, headers=AS_JSON)
    mlflow.read("/runs/get", 404, run_id=run[:8])

    files.write(f"/0/{run}/artifacts/a", 1, 200, "PUT")
    for path, cause in {"a/b": "has a file 'a'", "b%2F..%2Fc": "relative", "": "name"}.items():
        assert cause in files.write(f"/0/{run}/artifacts/{path}", 1, 400, "PUT")["message"]
    assert "EXPERIMENT/RUN" in files.write("/a.txt", 1, 400, "PUT")["message"]
    assert "no file 'b'" in files.read(f"/0/{run}/artifacts/b", 404)["message"]


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_other_routes_of_mlflow_are_not_found_in_its_own_words(server):
    for method, path in (
        ("GET", "/api/3.0/mlflow/server-info"),
        ("POST", "/api/2.0/mlflow/registered-models/create"),
        ("POST", "/api/2.0/mlflow-artifacts/mpu/create/a"),
        ("GET", "/api/2.0/mlflow/runs/create"),
        ("POST", "/ajax-api/2.0/mlflow/runs/search"),
    ):
        reply = httpx.request(method, server.url + path, trust_env=False, verify=False)
        assert (reply.status_code, reply.json()["error_code"]) == (404, "ENDPOINT_NOT_FOUND")


@pytest.mark.slow
@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
def test_a_large_artifact_streams_both_ways_and_a_large_batch_is_refused(mlflow, files, run):
    path, blocks = f"/0/{run}/artifacts/large", range(65)
    sent, received = hashlib.sha256(), hashlib.sha256()

    def content():
        for number in blocks:
            sent.update(block := bytes([number]) * 2**20)
            yield block

    tracemalloc.start()
    try:
        files.write(path, None, 200, "PUT", content=content())
        with files.stream("GET", path) as reply:
            for block in reply.iter_bytes():
                received.update(block)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert received.digest() == sent.digest()
    assert peak < 20 * 2**20
    spaces = (b" " * 2**20 for _ in blocks)
    refusal = mlflow.write("/runs/log-batch", expect=400, content=spaces, headers=AS_JSON)
    assert "64 MiB" in refusal["message"]

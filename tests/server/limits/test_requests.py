"""A request past a limit is told which, and what was within the limits is kept."""

import http.client
import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import towerwatch.api
from tests.support.fake_worker import FakeWorker
from tests.support.server import Api, checked, running_server
from tests.support.waiting import wait_for
from towerwatch.connection import TowerwatchError
from towerwatch.wire.limits import Limits
from towerwatch_cli.exchange.importing import import_run
from towerwatch_cli.exchange.source import Source
from towerwatch_server import disk
from towerwatch_server.access.rules import RULES
from towerwatch_server.blobs.folder import FolderStore
from towerwatch_server.http.json_gauge import JsonGauge

AS_JSON = {"Content-Type": "application/json"}
TEXT = st.text('\\"[]{},:aé', max_size=6)
JSON = st.recursive(
    TEXT | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=12,
)


def body_on(line):
    reply = http.client.HTTPResponse(line)
    reply.begin()
    return reply.read().decode()


def new_run(low):
    return "/runs/" + low.api.write("/runs", {})["id"]


def measured(value):
    """Depth, values and fields."""
    if not isinstance(value, list | dict):
        return 0, 1, 0
    parts = [measured(part) for part in (value.values() if isinstance(value, dict) else value)]
    depths, values, fields = zip(*parts or [(0, 1, 0)], strict=True)
    return 1 + max(depths), 1 + sum(values), sum(fields) + len(value) * isinstance(value, dict)


@given(JSON, st.integers(1, 9))
def test_json_measures_the_same_however_it_is_cut(value, size):
    text, gauge = json.dumps(value).encode(), JsonGauge()
    for start in range(0, len(text), size):
        gauge.feed(text[start : start + size])
    assert (gauge.depth, gauge.values, gauge.fields) == measured(value)


def test_no_route_parses_deep_json(low):
    reading = []
    with Api(low.url, "") as root:
        for method, path in RULES:
            if method in ("POST", "PUT", "PATCH"):
                url = re.sub(r"\{.*?\}", "1", path)
                reply = root.request(method, url, content=b"[" * 65 + b"]" * 65, headers=AS_JSON)
                reading += [path] * ("--limit json_depth=" in reply.text)
                # The others take a file or nothing, and so have no word on the body.
                assert "json_depth" in reply.text or "body" not in reply.text, (path, reply.text)
                assert reply.status_code < 500
    assert {"/api/worker/claim", "/api/v1/runs", "/api/2.0/mlflow/runs/log-batch"} < set(reading)


def test_json_as_deep_as_allowed_is_read_back_and_utf16_cannot_hide_more(low):
    deep = json.loads("[" * 62 + "]" * 62)
    assert low.api.write("/runs", {"params": {"a": deep}})["params"] == {"a": deep}
    hidden = json.dumps({"params": {'"': [deep]}}).encode("utf-16")
    assert "UTF-8" in checked(low.api.post("/runs", content=hidden, headers=AS_JSON), 400)["detail"]


@pytest.mark.parametrize(
    ("request_line", "status", "words"),
    [
        ("POST /api/v1/runs", 413, "64 MiB; the server's `--limit body_bytes="),
        ("POST /api/worker/attempts/1/reports", 413, "body_bytes"),
        ("POST /api/2.0/mlflow/runs/log-batch", 400, "body_bytes"),
        ("POST /api/v1/uploads", 413, "2 MiB; the server's `--limit upload_bytes="),
        ("POST /api/v1/session", 413, "16 KiB"),
    ],
)
def test_a_body_is_refused_by_its_length_before_it_is_sent(
    low, connect, request_line, status, words
):
    line = connect(low.url, request_line, f"Content-Length: {65 << 20}", "Expect: 100-continue")
    assert line.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 %d" % status  # and not 100
    assert words in body_on(line)


def test_a_file_of_no_stated_length_is_cut_off_and_leaves_nothing(low):
    before = low.stored_files()
    reply = low.api.put(f"{new_run(low)}/files/a", content=(bytes(1 << 20) for _ in range(4)))
    assert "upload_bytes" in checked(reply, 413)["detail"]
    assert low.stored_files() == before


def test_a_command_sends_nothing_of_a_file_that_is_too_large(low, monkeypatch):
    def content():
        yield pytest.fail("it was read")

    with closing(towerwatch.api.Api(low.url)) as api:
        with pytest.raises(TowerwatchError, match="--limit upload_bytes="):
            api.upload("a.tar", content(), (2 << 20) + 1)
        assert api.upload("a.tar", [bytes(2 << 20)], 2 << 20).size == 2 << 20
        monkeypatch.setattr(
            disk, "free_bytes", lambda _: low.backend.settings.limits.reserve_bytes // 2 + 1000
        )
        with pytest.raises(TowerwatchError, match="has room for 1,000 bytes"):
            api.upload("a.tar", content(), 1001)


def test_headers_cannot_go_on_for_ever(low, connect):
    line = connect(low.url)
    with suppress(ConnectionError):
        line.sendall(b"GET /healthz HTTP/1.1\r\nCookie: " + b"x" * (300 << 10))
    assert line.recv(12) == b"HTTP/1.1 431"


def test_a_name_past_the_limit_is_refused_wherever_it_would_be_stored(low):
    run, long = new_run(low), "n" * 101
    named = [{field: long} for field in ("name", "project", "group")]
    for fields in (*named, {"tags": {long: ""}}, {"params": {"n" * 50: {"n" * 50: 1}}}):
        for method, path in (("POST", "/runs"), ("PATCH", run)):
            assert "name_length" in low.api.write(path, fields, 422, method)["detail"]
    assert "name_length" in low.api.put(f"{run}/files/{long}", content=b"x").text
    assert low.api.write(run, {"name": long[1:]}, method="PATCH")["name"] == long[1:]
    with Api(low.url, "/api/2.0/mlflow") as mlflow:
        for path, fields in (
            ("/experiments/set-experiment-tag", {"key": long}),
            ("/logged-models", {"name": long}),
            ("/logged-models", {"params": [{"key": long}]}),
        ):
            refusal = mlflow.write(path, {"experiment_id": "0", **fields}, 400)
            assert "name_length" in refusal["message"]


def test_a_filter_past_the_limit_is_refused_on_both_interfaces(low):
    longest = f"name = '{'x' * 4991}'"
    assert low.api.read("/runs", filter=longest)["total"] == 0
    assert "filter_length" in low.api.read("/runs", 422, filter=longest + " ")["detail"]
    with Api(low.url, "/api/2.0/mlflow") as mlflow:
        for kind in ("runs", "experiments", "logged-models"):
            search = {"experiment_ids": ["0"], "filter": longest + " "}
            assert "filter_length" in mlflow.write(f"/{kind}/search", search, 400)["message"]


def test_too_many_classes_are_refused_before_any_training(low):
    FakeWorker(low.url).add_dataset(low.api, classes=4)
    refused = low.api.refused("/runs", {"spec": {"dataset": "shapes"}})
    assert "--limit classes=" in refused["spec.dataset"]


def test_the_confusion_matrix_of_thousands_of_classes_fits_a_report(api, worker):
    names = [f"class{number}" for number in range(2500)]
    worker.add_dataset(api, "wide", names=names, class_counts={"train": [1] * len(names)})
    run = "/runs/" + api.write("/runs", {"spec": {"dataset": "wide"}})["id"]
    worker.claim().start().epoch(0.5)
    assert api.column(f"{run}/checkpoints", "epoch") == [1]


def test_a_pattern_too_long_for_sqlite_is_refused_on_either_database(server):
    with Api(server.url, "/api/2.0/mlflow") as mlflow:
        for length, status in ((12_000, 200), (12_001, 400)):
            search = {"experiment_ids": ["0"], "filter": f"run_name ilike '{'😀' * length}'"}
            server.api.write("/runs", {})
            mlflow.write("/runs/search", search, status)


def test_series_past_the_limit_cost_an_mlflow_client_no_other_data(low):
    run = new_run(low)
    metrics = [{"key": key, "value": 1, "timestamp": 1} for key in ("n" * 101, *"abcd")]
    batch = {"run_id": run[6:], "metrics": metrics, "params": [{"key": "p", "value": "1"}]}
    with Api(low.url, "/api/2.0/mlflow") as mlflow:
        assert "series_per_run" in mlflow.write("/runs/log-batch", batch, 400)["message"]
    stored = low.api.read(run)
    assert (list(stored["summary"]), list(stored["params"])) == (["a", "b", "c"], ["p"])


def test_the_points_of_a_batch_that_is_refused_in_part_are_counted(low):
    def counted():
        text = low.api.get(f"{low.url}/metrics").text
        return float(re.findall(r"points_total ([0-9.]+)", text)[0])

    before = counted()
    series = [{"name": name, "steps": [1, 2], "values": [1, 2]} for name in "abcd"]
    low.api.write(f"{new_run(low)}/metrics", {"series": series}, 422)
    assert counted() == before + 6


def test_a_disk_that_does_not_answer_holds_up_no_other_request(low, monkeypatch):
    asked, answer = threading.Event(), threading.Event()

    def free_bytes(_):
        asked.set()
        assert answer.wait(30)
        return 1 << 30

    monkeypatch.setattr(disk, "free_bytes", free_bytes)
    wait_for(lambda: not low.backend.disk.is_far_from_full, "the last look to grow old")
    with ThreadPoolExecutor(1) as pool:
        created = pool.submit(new_run, low)
        assert asked.wait(30)
        assert low.api.get("/runs").is_success
        answer.set()
        created.result()


def test_a_script_past_the_limits_is_warned_once_and_the_rest_arrives(
    low, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("TOWERWATCH_SPOOL", str(tmp_path / "spool"))
    (large := tmp_path / "large").write_bytes(bytes(3 << 20))
    monkeypatch.delattr(FolderStore, "create")  # The file is refused by its length alone.
    with towerwatch.track(server=low.url) as run:
        for step in range(1, 9):
            run.log({"loss": step, f"stray/{step}": 0}, step=step)
            if step == 5:
                run.log_file(large)
    stored = low.api.read(f"/runs/{run.id}")
    assert (stored["state"], stored["summary"]["loss"]["count"]) == ("succeeded", 8)
    assert list(stored["summary"]) == ["loss", "stray/1", "stray/2"]
    assert (caplog.text.count("series_per_run"), caplog.text.count("upload_bytes")) == (1, 1)


def test_a_stream_past_the_limit_gets_the_place_that_another_gives_up(low, connect):
    run = new_run(low)
    lines = [connect(low.url, f"GET /api/v1{run}/events") for _ in range(2)]
    assert [line.recv(12) for line in lines] == [b"HTTP/1.1 200"] * 2
    assert "--limit open_streams=" in low.api.read(f"{run}/events", 503)["detail"]
    lines[0].close()
    wait_for(
        lambda: connect(low.url, f"GET /api/v1{run}/events").recv(12) == b"HTTP/1.1 200", "a place"
    )


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("a%20b.txt", 'filename="a b.txt"'),
        ("a%0DSet-Cookie:%20x", 'filename="a_Set-Cookie: x"'),
        ("a%22;x=%25", "filename=\"a__x=_\"; filename*=UTF-8''a%22%3Bx%3D%25"),
        ("损.csv", "filename=\"_.csv\"; filename*=UTF-8''%E6%8D%9F.csv"),
        ("a%5Cb%E2%80%AEgnp.exe", 'filename="a_b_gnp.exe"'),
    ],
)
def test_a_download_s_name_stays_within_its_header(low, name, header):
    path = f"{new_run(low)}/files/{name}"
    checked(low.api.put(path, content=b"x"))
    assert low.api.get(path).headers["Content-Disposition"] == f"attachment; {header}"


def test_an_import_past_the_limit_on_series_brings_in_the_rest(low, tmp_path):
    source = Source(name="wide", place=str(tmp_path))
    points = [(name, step, 1.0, 0.5) for name in "abcde" for step in (1, 2)]
    with closing(towerwatch.api.Api(low.url)) as api:
        imported = import_run(api, source, points)
    assert (imported.points, imported.failures) == (6, 1)
    assert "series_per_run" in imported.remarks[0]
    assert low.api.read(f"/runs/{imported.id}")["state"] == "succeeded"


@pytest.mark.heavy
def test_points_that_are_too_many_for_one_body_go_in_halves(tmp_path, monkeypatch):
    monkeypatch.setenv("TOWERWATCH_SPOOL", str(tmp_path / "spool"))
    limits = Limits.model_construct(body_bytes=2000)  # as low as only a proxy would have it
    with running_server(tmp_path / "home", with_duties=False, limits=limits) as server:
        with towerwatch.track(server=server.url) as run:
            for step in range(500):
                run.log({"loss": step}, step=step)
            run.log({f"class/{number}": 1 for number in range(60)}, step=500)
        assert len(server.api.read(f"/runs/{run.id}")["summary"]) == 61
        assert server.api.read(f"/runs/{run.id}/series", name="loss")["steps"] == list(range(500))

"""Whatever a request holds, the answer is never a 5xx, and what was accepted can be read."""

import base64
import json
import re
from urllib.parse import quote

import pytest

from tests.support.server import checked

pytestmark = [pytest.mark.heavy, pytest.mark.slow]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else [[]]


ODD_TEXTS = ["", "\0", "-1", "9" * 30, "NaN", "`'\"%\\", "损" * 600, "a@99999999999"]
ODD_VALUES = [None, True, -1, 2**63, 10**400, float("nan"), "\0", "\ud800", "x" * 3000, [[]]]
ODD_VALUES += [{"\ud800": 1}, {"a": "\0"}, {"a": {"": float("inf")}}, nested(90), nested(253)]
ODD_VALUES += [{"a": json.loads("[" * depth + "]" * depth)} for depth in (150, 253)]
ODD_CURSORS = [b"[9007199254740991]", b'["a",9007199254740991]', b'["\\u0000",1]', b"[NaN]", b"{"]


def assert_answered(reply):
    assert reply.status_code < 500, (reply.request.url, reply.request.content[:200])
    if reply.is_error:
        assert reply.headers["Content-Type"] == "application/problem+json"
        assert reply.json()["status"] == reply.status_code


@pytest.fixture
def run(submit, worker):
    path = submit()
    worker.claim().start().finish()
    return path


@pytest.fixture
def results(api, run, worker):
    """The ids of a finished prediction and evaluation, by the start of their routes."""
    upload = checked(api.post("/uploads", content=b"zip"))["id"]
    prediction = api.write(f"{run}/checkpoints/best/predictions", {"upload": upload})
    worker.claim().predict("a.png").end()
    evaluation = api.write(f"{run}/checkpoints/best/evaluations", {})
    worker.claim().evaluate().end()
    return {"predictions": prediction["id"], "evaluations": evaluation["id"]}


def test_odd_text_in_each_parameter_of_each_route(api, run, results):
    sound = {"name": "shapes", "checkpoint": "best", "index": "0", "n": "0"}
    for template, methods in api.read("/openapi.json")["paths"].items():
        sound["id"] = results.get(template.split("/")[3], run.split("/")[-1])
        parameters = methods.get("get", {}).get("parameters", [])
        query = {
            p["name"]: "train/loss" for p in parameters if p["in"] == "query" and p["required"]
        }
        for parameter in parameters:
            name, texts = parameter["name"], ODD_TEXTS
            if name == "cursor":
                texts = [base64.urlsafe_b64encode(cursor).decode() for cursor in ODD_CURSORS]
            elif name == "limit" and template != "/api/v1/runs":
                continue  # one dependency serves every list
            elif name == "id":
                texts = ["\0"]
            for text in texts:
                in_path = parameter["in"] == "path"
                parts = sound | ({name: quote(text, safe="") or "-"} if in_path else {})
                path = api.base_url.copy_with(raw_path=template.format(**parts).encode())
                assert_answered(api.get(path, params=query | ({} if in_path else {name: text})))


def fields_of(body, path=()):
    for key, value in body.items() if isinstance(body, dict) else enumerate(body):
        yield (*path, key)
        if isinstance(value, dict | list):
            yield from fields_of(value, (*path, key))


def with_value(body, path, value):
    if not path:
        return value
    changed = body.copy()
    changed[path[0]] = with_value(body[path[0]], path[1:], value)
    return changed


def send_each_variant(api, method, path, body):
    for field in [(), *fields_of(body)]:
        for value in ODD_VALUES:
            text = json.dumps(with_value(body, field, value))
            headers = {"Content-Type": "application/json"}
            assert_answered(api.request(method, path, content=text, headers=headers))


def test_odd_values_in_each_field_of_each_body(api, run, track):
    tracked, upload = track(), checked(api.post("/uploads", content=b"zip"))["id"]
    points = {"name": "a", "steps": [1], "values": [1], "times": [1]}
    curve = {"runs": [run[6:]], "names": ["val/loss"], "max_points": 1}
    for method, path, body in (
        ("POST", "/runs", {"name": "a", "params": {"a": 1}, "tags": {"a": "b"}, "notes": ""}),
        ("POST", "/runs", {"spec": {"dataset": "shapes", "epochs": 1}, "priority": 0}),
        ("POST", f"{run}/fork", {"checkpoint": "best", "spec": {"schedule": {"name": "poly"}}}),
        ("POST", f"{run}/checkpoints/best/predictions", {"upload": upload, "top": 1}),
        ("POST", f"{run}/checkpoints/best/evaluations", {"dataset": "shapes", "submitter": "a"}),
        ("PATCH", tracked, {"tags": {}, "group": "g"}),
        ("POST", f"{tracked}/metrics", {"batch_id": None, "series": [points]}),
        ("POST", f"{tracked}/finish", {"reason": ""}),
        ("POST", "/series/query", curve),
        ("POST", "/series/query", {**curve, "axis": "epoch", "from_x": 0, "to_x": 1}),
        ("POST", "/datasets", {"name": "a", "upload": upload, "validation_fraction": 0.5}),
    ):
        send_each_variant(api, method, path, body)
    for path in ("/runs", "/datasets", "/queue"):
        api.read(path, limit=1000)


def test_odd_values_in_every_field_of_a_spec(api, run):
    spec = api.read(run)["spec"]
    send_each_variant(api, "POST", "/runs", {"spec": spec})
    send_each_variant(api, "POST", f"{run}/fork", {"checkpoint": "best", "spec": spec})
    list(api.items("/runs"))


def test_bodies_that_are_not_json_are_told_so(api, track):
    as_json = {"Content-Type": "application/json"}
    for path in ("/runs", f"{track()}/metrics"):
        for body in (b"", b"\xff\xfe\xfd", b"[" * 100_000, b'{"priority": %s}' % (b"9" * 5000)):
            reply = api.post(path, content=body, headers=as_json)
            assert reply.is_client_error
            assert_answered(reply)
    assert "character 9" in api.refused("/runs", content=b'{"name": }', headers=as_json)["body"]
    assert "Content-Type: application/json" in api.refused("/runs", data={"name": "a"})["body"]


def test_a_body_or_a_filter_beyond_the_limits_is_refused(api, track):
    for path in ("/runs", f"{track()}/metrics"):
        reply = api.post(path, content=b" " * (2**26 + 1))
        assert "64 MiB" in checked(reply, 413)["detail"]
    pattern = {"filter": f"name like '{'x' * 60_000}'"}
    assert list(api.refused("/runs", method="GET", params=pattern)) == ["filter"]


def test_an_unknown_route_points_to_the_description_whose_references_all_resolve(api):
    assert "/api/v1/openapi.json" in api.read("/nothing", 404)["detail"]
    api.write("/runs", method="PUT", expect=405)
    document = api.read("/openapi.json")
    referred = set(re.findall(r"#/components/schemas/([^\"]+)", json.dumps(document)))
    assert (
        {"NewRun", "Problem", "MetricsBatch"}
        <= referred
        <= document["components"]["schemas"].keys()
    )

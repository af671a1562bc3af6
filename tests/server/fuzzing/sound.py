"""Requests that name real records, and so get past the 404s and 422s that random ones meet."""

import base64
import hashlib
import itertools
import json
from dataclasses import dataclass, field

from tests.server.fuzzing import records as made
from tests.server.fuzzing.description import MLFLOW, WORKER
from towerwatch.wire import protocol

BYTES = b"an archive"


@dataclass(frozen=True)
class Request:
    path: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    header: dict = field(default_factory=dict)
    body: object = None


def real_values(records, path):
    """By the name of a parameter or a field, the values that mean something on this route."""
    runs, tracked = list(records.runs.values()), records.runs["tracked"]
    ids = {"predictions": records.predictions, "evaluations": records.evaluations}
    datasets = ["shapes", "scans@1", "importing"]
    names = {
        "/files/": [made.FILE],
        "/datasets": datasets,
        "/tokens": ["spare"],
        "/histograms": ["head/kernel"],
        "/weight-stats": ["head/kernel"],
    }
    cursors = [base64.urlsafe_b64encode(text).decode() for text in (b"[1]", b"[1.0, 1]", b"[null]")]
    return {
        "id": list(ids.get(path.split("/")[3], records.runs).values()),
        **dict.fromkeys(("run", "runs", "run_id", "source_run_id"), runs),
        "a": [records.runs["classifier"], records.runs["segmenter"]],
        "b": [records.runs["paused"], *records.evaluations.values()],
        "name": next((names[part] for part in names if part in path), ["train/loss"]),
        **dict.fromkeys(("names", "metric_key"), ("train/loss", "val/loss")),
        "checkpoint": ["best", "latest"],
        "dataset": datasets,
        "upload": [records.upload],
        "token": [records.token],
        "index": [3],
        "n": [0, 1],
        **dict.fromkeys(("epoch", "epoch_a", "epoch_b", "limit", "max_points"), (1, 2)),
        **dict.fromkeys(("label", "prediction"), ("class0", "class1")),
        **dict.fromkeys(("cursor", "page_token"), cursors),
        **dict.fromkeys(("after", "last-event-id"), ("1", "1000")),
        "position": [0, 5],
        "entity": ["metrics", "params", "tags"],
        "key": ["by"] if path.startswith(MLFLOW) else ["params.lr"],
        "filter": ["metrics.`train/loss` != 1", "tags.by like '%a'"],
        "experiment_id": records.experiments,
        "experiment_name": ["kept"],
        "model_id": [records.model],
        "path": [f"0/{run}/artifacts/{made.FILE}" for run in (tracked, records.runs["classifier"])],
        "worker_id": ["worker"],
        "attempt": [one.id for one in records.attempts.values()] if WORKER in path else [0, 1],
        "sha256": [hashlib.sha256(BYTES).hexdigest()],
        protocol.PROTOCOL_HEADER: [str(protocol.PROTOCOL)],
    }


def sound_requests(records, method, path, definition):
    """Each body, with each combination of real values for the required parameters."""
    real = real_values(records, path)
    tokens = {attempt.id: attempt.token for attempt in records.attempts.values()}
    if path.endswith("/leave"):
        tokens[records.partner.id] = records.partner.token
    parameters = definition.get("parameters", [])
    required = [one for one in parameters if one.get("required") or one["name"] == "path"]
    required = [one for one in required if one["name"] != protocol.ATTEMPT_TOKEN_HEADER]
    bodies = [None]
    if content := definition.get("requestBody", {}).get("content"):
        bodies = _bodies(records, method, path) if "application/json" in content else [BYTES]
    for body, *values in itertools.product(bodies, *(real[one["name"]] for one in required)):
        request = Request(body=body)
        for parameter, value in zip(required, values, strict=True):
            getattr(request, parameter["in"])[parameter["name"]] = value
        if "attempt" in request.path:
            request.header[protocol.ATTEMPT_TOKEN_HEADER] = tokens[request.path["attempt"]]
        yield request


def _bodies(records, method, path):
    if path.startswith(MLFLOW):
        return _mlflow_bodies(records, path.removeprefix(MLFLOW))
    if path.startswith(WORKER):
        return _worker_bodies(records, path.rpartition("/")[2])
    runs, upload = list(records.runs.values()), records.upload
    curves = {"runs": runs, "names": ["train/loss"], "max_points": 3}
    spec = {"optimizer": {"learning_rate": 0.1}, "schedule": {"name": "poly"}, "epochs": 3}
    return {
        "POST runs": [
            {"params": {"lr": 1}, "tags": {"by": "me"}},
            {"spec": {"dataset": "shapes", "init": {"upload": upload}, **spec}},
            {"spec": {"dataset": "scans", "model": {"name": "vae_unet3d"}, "input": {}}},
        ],
        "PATCH {id}": [{"tags": {"by": None}}],
        "POST fork": [{"checkpoint": "best", "spec": spec}],
        "POST finish": [{"state": "failed"}],
        "POST metrics": [{"series": [_POINTS]}],
        "POST query": [curves | {"axis": axis} for axis in ("step", "epoch", "time")],
        "POST names": [{"runs": runs}],
        "PATCH {checkpoint}": [{"pinned": True}],
        "PUT confusion": [made.CONFUSION],
        "PUT weight-stats": [made.LOG_POINT],
        "POST predictions": [{"upload": upload}],
        "POST evaluations": [{}],
        "POST datasets": [{"name": "new", "upload": upload}, {"name": "new", "path": "a"}],
        "POST tokens": [{"name": "new"}],
        "POST session": [{"token": records.token}],
    }[f"{method} {path.rpartition('/')[2]}"]


_POINTS = {"name": "train/loss", "steps": [5], "values": [0.5], "times": [1.5]}


def _worker_bodies(records, route):
    if route == "claim":
        gpu = {"index": 0, "uuid": "GPU-0", "name": "fake", "memory_bytes": 1}
        workers = [{"id": "new", "name": "new", "cpu_slots": 1, "gpus": g} for g in ([], [gpu])]
        rest = {"holding": [], "wait_seconds": 0, "process": "a", "number": 0}
        return [{"worker": worker, **rest} for worker in workers]
    if route == "leave":
        return [{"outcome": "crashed", "reason": "It died."}]
    if route == "check-out":
        return [{"worker_id": "worker"}]
    if route == "heartbeat":
        return [
            {
                "system": {"system/cpu": 1},
                "peer": {"name": "a", "host": "a", "port": 1, "threads": 1},
            }
        ]
    bodies = [{"log": {"start": 0, "end": 1, "text": "a"}}]
    for report in records.reports:
        entries = [{"sequence": 1000, "report": report}]
        # What these hold is put to use only when the attempt ends.
        if outcome := {"imported": "succeeded", "breakdown": "failed"}.get(report["kind"]):
            entries.append({"sequence": 1001, "report": {"kind": "outcome", "outcome": outcome}})
        bodies.append({"entries": entries})
    return bodies


def _mlflow_bodies(records, route):
    """Unknown fields are ignored there, so one body serves most routes."""
    pair = {"key": "by", "value": "1"}
    metric = {**pair, "timestamp": 1, "step": 1, "model_id": records.model}
    source = dict.fromkeys(("name", "digest", "source_type", "source"), "a")
    record = dict.fromkeys(("run_id", "artifact_path", "utc_time_created"), "a")
    run = {"run_id": records.runs["tracked"]}
    links = {"models": [{"model_id": records.model}]}
    searched = {"experiment_ids": ["0"], "filter": "tags.by != ''"}
    special = {
        "/runs/create": {"tags": [pair]},
        "/runs/update": run | {"status": "FINISHED"},
        "/runs/restore": {"run_id": records.runs["trashed"]},
        "/runs/search": searched | {"order_by": ["metrics.`train/loss` desc"]},
        "/runs/log-batch": run | {"metrics": [metric], "params": [pair], "tags": [pair]},
        "/runs/log-metric": run | metric,
        "/runs/log-inputs": run | links | {"datasets": [{"dataset": source, "tags": [pair]}]},
        "/runs/outputs": run | links,
        "/runs/log-model": run | {"model_json": json.dumps(record | {"flavors": {}})},
        "/experiments/create": {"name": "new", "tags": [pair]},
        "/experiments/search": {"order_by": ["name"]},
        "/logged-models/search": searched | {"order_by": [{"field_name": "metrics.by"}]},
        "/logged-models/{model_id}": {"status": "LOGGED_MODEL_READY"},
    }
    if route in special:
        return [special[route]]
    if route.startswith("/runs/"):
        return [run | pair]
    usual = {"new_name": "new", **pair} if "experiments" in route else {"tags": [pair]}
    return [{"experiment_id": one, **usual} for one in records.experiments]

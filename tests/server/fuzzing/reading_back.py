"""Which operations show what a request has written. What was accepted must not break them."""

_RUN = "GET /api/v1/runs/{id}"
_LAYERS = [f"{_RUN}/{view}" for view in ("weight-stats", "heat-map", "weight-stats.h5")]
_EPOCHS = [f"{_RUN}/{view}" for view in ("epochs", "epochs.csv", "confusion")]
_RUNS = ["GET /api/v1/runs", "POST /api/2.0/mlflow/runs/search", "GET /api/v1/queue"]
_POINTS = [_RUN, f"{_RUN}/series"]

_BY_ROUTE = {
    "runs": _RUNS,
    "fork": _RUNS,
    "{id}": [_RUN, *_RUNS],
    "finish": [_RUN],
    "metrics": _POINTS,
    "heartbeat": [_RUN],
    "confusion": _EPOCHS,
    "weight-stats": [*_LAYERS, f"{_RUN}/histograms"],
    "predictions": [f"{_RUN}/predictions"],
    "evaluations": [f"{_RUN}/evaluations"],
    "datasets": ["GET /api/v1/datasets", "GET /api/v1/queue"],
    "tokens": ["GET /api/v1/tokens"],
    "claim": ["GET /api/v1/workers", "GET /api/v1/queue"],
}
_BY_REPORT = {
    "started": [_RUN, f"{_RUN}/warm-start", *_LAYERS[:2]],
    "file": [f"{_RUN}/files"],
    "metrics": _POINTS,
    "log_point": _LAYERS,
    "histograms": [f"{_RUN}/histograms"],
    "examples": [f"{_RUN}/class-losses"],
    "breakdown": [f"{_RUN}/findings"],
    "checkpoint": [_RUN, f"{_RUN}/checkpoints", *_EPOCHS],
    "problems": ["GET /api/v1/datasets/{name}/problems"],
    "imported": ["GET /api/v1/datasets"],
    "predicted": ["GET /api/v1/predictions/{id}"],
    "evaluated": ["GET /api/v1/evaluations/{id}", "GET /api/v1/evaluations/{id}/confusion"],
}


def views_of(label, request):
    if not request.body:
        return []
    if label.endswith("/reports"):
        kinds = [entry["report"]["kind"] for entry in request.body.get("entries", [])]
        return [view for kind in kinds for view in _BY_REPORT.get(kind, [])]
    if " /api/2.0/mlflow/" in label:
        return [f"POST /api/2.0/mlflow/{label.split('/')[4]}/search", "GET /api/v1/runs"]
    return _BY_ROUTE.get(label.rpartition("/")[2], [])

"""Which tokens may call each route. A route that is not listed here is refused to all."""

from towerwatch.wire.access import Role

Route = tuple[str, str]
"""A method, and the template of a path."""
Rule = frozenset[Role] | None
"""None lets anyone in."""

_ANYONE = """
    GET     /
    GET     /icon.svg
    GET     /assets/{name}
    GET     /healthz
    GET     /readyz
    GET     /api/v1/openapi.json
    GET     /api/v1/session
    POST    /api/v1/session
    DELETE  /api/v1/session
"""

_READING = """
    GET     /metrics
    GET     /api/v1/runs
    GET     /api/v1/runs/{id}
    GET     /api/v1/search/keys
    GET     /api/v1/search/values
    GET     /api/v1/runs/{id}/series
    GET     /api/v1/runs/{id}/series.npy
    POST    /api/v1/series/query
    POST    /api/v1/series/names
    GET     /api/v1/runs/{id}/events
    GET     /api/v1/events
    GET     /api/v1/runs/{id}/log
    GET     /api/v1/runs/{id}/checkpoints
    GET     /api/v1/runs/{id}/checkpoints/{checkpoint}
    GET     /api/v1/runs/{id}/checkpoints/{checkpoint}/model.keras
    GET     /api/v1/runs/{id}/checkpoints/{checkpoint}/card.json
    GET     /api/v1/runs/{id}/checkpoints/{checkpoint}/variables
    GET     /api/v1/runs/{id}/epochs
    GET     /api/v1/runs/{id}/epochs.csv
    GET     /api/v1/runs/{id}/confusion
    GET     /api/v1/runs/{id}/weight-stats
    GET     /api/v1/runs/{id}/heat-map
    GET     /api/v1/runs/{id}/histograms
    GET     /api/v1/runs/{id}/weight-stats.h5
    GET     /api/v1/runs/{id}/findings
    GET     /api/v1/runs/{id}/files
    GET     /api/v1/runs/{id}/files/{name:path}
    GET     /api/v1/runs/{id}/warm-start
    GET     /api/v1/runs/{id}/examples
    GET     /api/v1/runs/{id}/examples.csv
    GET     /api/v1/runs/{id}/examples.h5
    GET     /api/v1/runs/{id}/examples/{index}
    GET     /api/v1/runs/{id}/examples/{index}/image
    GET     /api/v1/runs/{id}/example-losses
    GET     /api/v1/runs/{id}/class-losses
    GET     /api/v1/palette
    GET     /api/v1/comparisons
    GET     /api/v1/runs/{id}/predictions
    GET     /api/v1/predictions/{id}
    GET     /api/v1/predictions/{id}/items
    GET     /api/v1/predictions/{id}/items.csv
    GET     /api/v1/predictions/{id}/items/{n}/mask.nii.gz
    GET     /api/v1/runs/{id}/evaluations
    GET     /api/v1/evaluations/{id}
    GET     /api/v1/evaluations/{id}/confusion
    GET     /api/v1/evaluations/{id}/examples
    GET     /api/v1/evaluations/{id}/examples/{index}/image
    GET     /api/v1/uploads/room
    GET     /api/v1/datasets
    GET     /api/v1/datasets/{name}
    GET     /api/v1/datasets/{name}/problems
    GET     /api/v1/datasets/{name}/examples
    GET     /api/v1/datasets/{name}/examples/{index}/image
    GET     /api/dashboard/forms/run
    GET     /api/dashboard/forms/dataset
    GET     /api/dashboard/runs/{id}/choices
    GET     /api/v1/workers
    GET     /api/v1/queue
    GET     /api/2.0/mlflow/experiments/get
    GET     /api/2.0/mlflow/experiments/get-by-name
    POST    /api/2.0/mlflow/experiments/search
    GET     /api/2.0/mlflow/experiments/search
    GET     /api/2.0/mlflow/runs/get
    POST    /api/2.0/mlflow/runs/search
    GET     /api/2.0/mlflow/metrics/get-history
    POST    /api/2.0/mlflow/logged-models/search
    GET     /api/2.0/mlflow/logged-models/{model_id}
    GET     /api/2.0/mlflow/artifacts/list
    GET     /api/2.0/mlflow-artifacts/artifacts
    GET     /api/2.0/mlflow-artifacts/artifacts/{path:path}
    DELETE,GET,PATCH,POST,PUT /api/2.0/{rest:path}
    DELETE,GET,PATCH,POST,PUT /api/3.0/{rest:path}
    DELETE,GET,PATCH,POST,PUT /ajax-api/{rest:path}
"""

_WRITING = """
    POST    /api/v1/runs
    PATCH   /api/v1/runs/{id}
    DELETE  /api/v1/runs/{id}
    POST    /api/v1/runs/{id}/cancel
    POST    /api/v1/runs/{id}/pause
    POST    /api/v1/runs/{id}/resume
    POST    /api/v1/runs/{id}/restore
    POST    /api/v1/runs/{id}/fork
    POST    /api/v1/runs/{id}/heartbeat
    POST    /api/v1/runs/{id}/finish
    POST    /api/v1/runs/{id}/metrics
    PATCH   /api/v1/runs/{id}/checkpoints/{checkpoint}
    DELETE  /api/v1/runs/{id}/checkpoints/{checkpoint}
    PUT     /api/v1/runs/{id}/confusion
    PUT     /api/v1/runs/{id}/weight-stats
    PUT     /api/v1/runs/{id}/files/{name:path}
    DELETE  /api/v1/runs/{id}/files/{name:path}
    POST    /api/v1/runs/{id}/checkpoints/{checkpoint}/predictions
    POST    /api/v1/predictions/{id}/cancel
    DELETE  /api/v1/predictions/{id}
    POST    /api/v1/runs/{id}/checkpoints/{checkpoint}/evaluations
    POST    /api/v1/evaluations/{id}/cancel
    DELETE  /api/v1/evaluations/{id}
    POST    /api/v1/uploads
    POST    /api/v1/datasets
    DELETE  /api/v1/datasets/{name}
    POST    /api/2.0/mlflow/experiments/create
    POST    /api/2.0/mlflow/experiments/update
    POST    /api/2.0/mlflow/experiments/delete
    POST    /api/2.0/mlflow/experiments/restore
    POST    /api/2.0/mlflow/experiments/set-experiment-tag
    POST    /api/2.0/mlflow/experiments/delete-experiment-tag
    POST    /api/2.0/mlflow/runs/create
    POST    /api/2.0/mlflow/runs/update
    POST    /api/2.0/mlflow/runs/delete
    POST    /api/2.0/mlflow/runs/restore
    POST    /api/2.0/mlflow/runs/log-batch
    POST    /api/2.0/mlflow/runs/log-metric
    POST    /api/2.0/mlflow/runs/log-parameter
    POST    /api/2.0/mlflow/runs/set-tag
    POST    /api/2.0/mlflow/runs/delete-tag
    POST    /api/2.0/mlflow/runs/log-inputs
    POST    /api/2.0/mlflow/runs/outputs
    POST    /api/2.0/mlflow/runs/log-model
    POST    /api/2.0/mlflow/logged-models
    PATCH   /api/2.0/mlflow/logged-models/{model_id}
    DELETE  /api/2.0/mlflow/logged-models/{model_id}
    PATCH   /api/2.0/mlflow/logged-models/{model_id}/tags
    POST    /api/2.0/mlflow/logged-models/{model_id}/params
    DELETE  /api/2.0/mlflow/logged-models/{model_id}/tags/{key:path}
    PUT     /api/2.0/mlflow-artifacts/artifacts/{path:path}
    POST    /api/2.0/mlflow-artifacts/mpu/create/{path:path}
    DELETE  /api/2.0/mlflow-artifacts/artifacts/{path:path}
"""

_WORKING = """
    POST    /api/worker/claim
    POST    /api/worker/check-out
    POST    /api/worker/attempts/{attempt}/heartbeat
    POST    /api/worker/attempts/{attempt}/reports
    POST    /api/worker/attempts/{attempt}/leave
    PUT     /api/worker/attempts/{attempt}/blobs/{sha256}
    GET     /api/worker/attempts/{attempt}/blobs/{sha256}
"""

_ADMINISTERING = """
    GET     /api/v1/tokens
    POST    /api/v1/tokens
    DELETE  /api/v1/tokens/{name}
"""


def _listed(routes: str, *roles: Role) -> dict[Route, Rule]:
    lines = (line.split() for line in routes.strip().splitlines() if line.strip())
    return {
        (method, path): frozenset(roles) or None
        for methods, path in lines
        for method in methods.split(",")
    }


RULES = {
    **_listed(_ANYONE),
    **_listed(_READING, "viewer", "member", "admin"),
    **_listed(_WRITING, "member", "admin"),
    **_listed(_WORKING, "worker", "admin"),
    **_listed(_ADMINISTERING, "admin"),
}
"""By method and path. HEAD goes by GET's."""

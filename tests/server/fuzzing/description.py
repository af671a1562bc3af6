"""The OpenAPI document, with the worker's and MLflow's routes, which the published one omits."""

from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from pydantic.json_schema import models_json_schema

from towerwatch.wire.protocol import Claim, Delivery
from towerwatch_server.app import build_app
from towerwatch_server.http.downloads import documented
from towerwatch_server.http.file_bodies import FILE_BODY
from towerwatch_server.http.openapi import complete_openapi

WORKER, MLFLOW = "/api/worker/", "/api/2.0/mlflow"

_REFERENCE = "#/components/schemas/{model}"
_ALWAYS_REFUSES = "decline_upload_in_parts"
_MLFLOW_ERROR = {"type": "object", "required": ["error_code", "message"]}


def _takes(model):
    schema = {"$ref": _REFERENCE.format(model=model.__name__)}
    body = {"required": True, "content": {"application/json": {"schema": schema}}}
    return {"openapi_extra": {"requestBody": body}}


_UNSEEN = {
    "claim_job": _takes(Claim),
    "deliver": _takes(Delivery),
    **dict.fromkeys(("upload_blob", "upload_artifact"), {"openapi_extra": FILE_BODY}),  # noqa: RUF024
    **dict.fromkeys(("download_blob", "download_artifact"), documented("application/octet-stream")),
}
"""What the routes' signatures do not show."""


def descriptions():
    """Two documents, since MLflow's models and ours have names in common."""
    hidden = FastAPI()
    for route in iter_route_contexts(build_app().routes):
        if route.path.startswith((WORKER, MLFLOW)) and route.name != _ALWAYS_REFUSES:
            same = {name: getattr(route, name) for name in ("status_code", "dependencies")}
            options = same | _UNSEEN.get(route.name, {})
            hidden.add_api_route(route.path, route.endpoint, methods=route.methods, **options)
    complete_openapi(hidden)
    document = hidden.openapi()
    bodies = [(Claim, "validation"), (Delivery, "validation")]
    read_raw = models_json_schema(bodies, ref_template=_REFERENCE)[1]["$defs"]
    document["components"]["schemas"] = read_raw | document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for operation in operations.values() if path.startswith(MLFLOW) else ():
            operation["responses"]["4XX"]["content"] = {
                "application/json": {"schema": _MLFLOW_ERROR}
            }
    return [build_app().openapi(), document]

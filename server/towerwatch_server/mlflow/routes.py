"""All of MLflow's routes, and its own error for those that are not about tracking."""

from fastapi import APIRouter, Request, Response

from towerwatch_server.mlflow import artifact_routes, experiment_routes, model_routes, run_routes
from towerwatch_server.mlflow.protocol import PREFIXES, failure

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


async def _not_covered(request: Request) -> Response:
    message = (
        f"There is no route {request.method} {request.url.path}. This server is Towerwatch, which "
        "has MLflow's experiments, runs, artifacts and logged models, and no registry or tracing."
    )
    return failure(404, "ENDPOINT_NOT_FOUND", message)


router = APIRouter()
for part in (experiment_routes, run_routes, model_routes, artifact_routes):
    router.include_router(part.router)
for prefix in PREFIXES:
    router.add_api_route(prefix + "/{rest:path}", _not_covered, methods=_METHODS)

"""Refuse a request before it has reached a route, in the form that its sender reads."""

from fastapi import Response
from starlette.types import Scope

from towerwatch_server.errors import RefusalError
from towerwatch_server.http.problems import problem
from towerwatch_server.mlflow import protocol as mlflow


def refusal(scope: Scope, error: RefusalError) -> Response:
    if scope["path"].removeprefix(scope["root_path"]).startswith(mlflow.PREFIXES):
        return mlflow.refusal(error)
    return problem(error.status, str(error), error.errors, error.headers)

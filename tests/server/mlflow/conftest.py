"""MLflow's routes, called without its client."""

import pytest

from tests.support.server import Api


@pytest.fixture
def mlflow(server):
    with Api(server.url, "/api/2.0/mlflow") as client:
        yield client


@pytest.fixture
def files(server):
    with Api(server.url, "/api/2.0/mlflow-artifacts/artifacts") as client:
        yield client


@pytest.fixture
def start(mlflow):
    """Starts runs, and returns their ids."""
    return lambda **fields: mlflow.write("/runs/create", fields, 200)["run"]["info"]["run_id"]

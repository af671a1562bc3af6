"""MLflow's own client sees the same on Towerwatch as on MLflow's server."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.mlflow_server import mlflow_environment, running_mlflow
from tests.support.server import behind_prefix, listening
from towerwatch_server.backend import open_backend
from towerwatch_server.serve import HttpServer
from towerwatch_server.settings import ServerSettings

pytestmark = pytest.mark.heavy

HERE = Path(__file__).parent
ON_MLFLOW = json.loads((HERE / "seen_on_mlflow.json").read_text())
"""What the scenario wrote against MLflow's server. The slow test writes it anew in its folder."""

REFUSED = "INVALID_PARAMETER_VALUE"
DIFFERENCES = {  # docs/reference/other-tools.md lists each
    "differs: infinity": [["inf", 0, 1_700_000_000_000, "inf"]],
    "differs: more names": None,
    "differs: longer names": None,
    "differs: long params": 12_000,
    "differs: a param as a number": 1,
    "differs: an empty file's size": 0,
    "differs: a resumed run's end": None,
    "differs: a step past 2^53": REFUSED,
    "differs: a time in nanoseconds": REFUSED,
    "differs: NUL": REFUSED,
    "differs: an empty note": None,
    "differs: default": True,
    "differs: a model's param again": None,
    "differs: SCHEDULED": REFUSED,
    "differs: no name": REFUSED,
    "differs: a file for a deleted run": REFUSED,
    "differs: no such source run": "RESOURCE_DOES_NOT_EXIST",
    "differs: the registry": "ENDPOINT_NOT_FOUND",
}


def play(url, folder):
    environment = mlflow_environment(
        url,
        MLFLOW_HTTP_REQUEST_MAX_RETRIES="0",
        # Or the client starts TensorFlow a second time, to list what the model needs.
        MLFLOW_REQUIREMENTS_INFERENCE_TIMEOUT="0",
        CUDA_VISIBLE_DEVICES="",
    )
    result = folder / "seen.json"
    command = [sys.executable, HERE / "scenario", result]
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(result.read_text())


@pytest.mark.slow
def test_the_record_is_what_mlflows_server_gives(tmp_path):
    with running_mlflow(tmp_path / "mlflow") as url:
        assert play(url, tmp_path) == ON_MLFLOW


@pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)], indirect=True
)
def test_towerwatch_gives_the_same_even_behind_a_prefix(tmp_path, database):
    settings = ServerSettings(tmp_path / "server", database=database, root_path="/prefix")
    with open_backend(settings) as backend:
        http = HttpServer(backend)
        http.config.app = behind_prefix(http.config.app)
        with listening(http) as url:
            seen = play(f"{url}/prefix", tmp_path)
    assert seen == ON_MLFLOW | DIFFERENCES
    assert {label for label in seen if seen[label] != ON_MLFLOW[label]} == DIFFERENCES.keys()

"""MLflow's own client, on a server that requires tokens."""

import subprocess
import sys

import pytest

from tests.support.mlflow_server import mlflow_environment
from tests.support.server import running_server

SCRIPT = """
import os, sys, mlflow
with mlflow.start_run() as run:
    mlflow.log_text("kept", "notes/a.txt")
for token in sys.argv[1:]:
    os.environ["MLFLOW_TRACKING_TOKEN"] = token
    try:
        print("read", mlflow.artifacts.load_text(f"runs:/{run.info.run_id}/notes/a.txt"))
        mlflow.MlflowClient().log_metric(run.info.run_id, "loss", 1)
    except mlflow.MlflowException as error:
        print("refused", error.error_code)
"""


@pytest.mark.heavy
def test_it_logs_and_reads_files_with_its_token_and_is_told_of_a_refusal(tmp_path):
    with running_server(tmp_path / "server", auth=True, with_duties=False) as server:
        variables = mlflow_environment(server.url, MLFLOW_TRACKING_TOKEN=server.token(name="ada"))
        command = [sys.executable, "-c", SCRIPT, server.token("viewer"), "tw_wrong"]
        said = subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)
        assert server.api.column("/runs", "submitter") == ["ada"]
    assert said.splitlines()[-3:] == [
        "read kept",
        "refused PERMISSION_DENIED",
        "refused UNAUTHENTICATED",
    ]

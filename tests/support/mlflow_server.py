"""A real `mlflow server` on a loopback port, for `slow` tests to compare with or to copy from."""

import importlib.metadata
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.ports import free_port
from tests.support.waiting import wait_for

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}
"""Every process that imports MLflow needs these from its start, or it calls its makers."""


def mlflow_environment(tracking_uri=None, **more):
    """For a process that imports MLflow. None of this shell's own MLflow settings get through."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    uri = {"MLFLOW_TRACKING_URI": tracking_uri} if tracking_uri else {}
    return kept | QUIET | {"NO_PROXY": "127.0.0.1", "NO_GCE_CHECK": "true"} | uri | more


def full_mlflow(folder):
    """A Python with the whole of MLflow, whose server needs far more than the pinned client.

    It is installed into `folder`, unless TOWERWATCH_TEST_MLFLOW_VENV names a ready environment.
    """
    if ready := os.environ.get("TOWERWATCH_TEST_MLFLOW_VENV"):
        return Path(ready) / "bin" / "python"
    python = folder / "bin" / "python"
    wanted = f"mlflow=={importlib.metadata.version('mlflow-skinny')}"
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", wanted], check=True)
    return python


@contextmanager
def running_mlflow(home, python=None):
    """Yields the URL of a server that keeps its SQLite file and its artifacts in `home`."""
    home.mkdir(parents=True, exist_ok=True)
    python = python or full_mlflow(home / "venv")
    port = free_port()
    url, log = f"http://127.0.0.1:{port}", home / "server.log"
    command = [python, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--workers", "1", "--backend-store-uri", f"sqlite:///{home / 'mlflow.db'}"]
    command += ["--artifacts-destination", home / "artifacts"]
    environment = mlflow_environment(
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",  # a dozen processes that tracking does not use
        MLFLOW_MODEL_CATALOG_URI="",  # or it may fetch prices of language models
    )
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=home, env=environment, stdout=output, stderr=output, start_new_session=True
        )

    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    try:
        wait_for(answers, "MLflow's server to start", timeout=300, interval=0.25)
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

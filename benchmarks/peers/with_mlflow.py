"""`mlflow server` with one worker, no authentication, and its telemetry and job runner off.

Its SQLite file is put in WAL mode, which MLflow does not do itself, and each commit is flushed.
Points go to `runs/log-batch`, a chart comes from `metrics/get-history-bulk-interval`, a whole
series from `metrics/get-history` as one page, and a list from `runs/search`.

Logging the long series and the sweep would take ten minutes, so their rows are inserted into its
tables directly, as the server would have left them.
"""

import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from benchmarks.peers.connection import Connection
from benchmarks.peers.contender import Values, folder_bytes
from benchmarks.peers.environments import python_with
from benchmarks.peers.workload import Block, Query, Trial
from tests.support.mlflow_server import running_mlflow

_API = "/api/2.0/mlflow"
_POINT = "(run_uuid, key, step, timestamp, value, is_nan) VALUES (?, ?, ?, ?, ?, 0)"
_RUN = """(run_uuid, name, experiment_id, start_time, end_time, artifact_uri, status, source_type,
    source_name, entry_point_name, source_version, user_id, lifecycle_stage)
    VALUES (?, ?, ?, ?, ?, ?, 'FINISHED', 'UNKNOWN', '', '', '', '', 'active')"""
_LABEL = "(run_uuid, key, value) VALUES (?, ?, ?)"


class MLflow:
    version = "3.19.0"

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder = folder
        with self._database() as database:
            database.execute("PRAGMA journal_mode = WAL")
        url = stack.enter_context(running_mlflow(folder, python_with("mlflow", self.version)))
        self._http = stack.enter_context(closing(Connection(url)))
        created = self._http.post(f"{_API}/experiments/create", {"name": "sweep"})
        self._sweep = created["experiment_id"]

    def new_run(self) -> str:
        created = self._http.post(f"{_API}/runs/create", {"experiment_id": "0"})
        return str(created["run"]["info"]["run_id"])

    def write(self, run: str, block: Block) -> None:
        metrics = [
            {"key": name, "step": step, "timestamp": time, "value": value}
            for name, step, time, value in _points(block)
        ]
        self._http.post(f"{_API}/runs/log-batch", {"run_id": run, "metrics": metrics})

    def read(self, run: str, name: str) -> Values:
        history = self._http.get(f"{_API}/metrics/get-history", run_id=run, metric_key=name)
        return [point["value"] for point in history["metrics"]]

    def store(self, block: Block) -> str:
        run = self.new_run()
        with self._database() as database:
            points = ((run, *point) for point in _points(block))
            database.executemany(f"INSERT INTO metrics {_POINT}", points)
        return run

    def chart(self, run: str, name: str, points: int) -> Values:
        path = "/ajax-api/2.0/mlflow/metrics/get-history-bulk-interval"
        history = self._http.get(path, run_ids=run, metric_key=name, max_results=points)
        return [point["value"] for point in history["metrics"]]

    def disk_bytes(self) -> int:
        return folder_bytes(self._folder) - (self._folder / "server.log").stat().st_size

    def store_sweep(self, trials: Sequence[Trial]) -> str:
        with self._database() as database:
            for time, trial in enumerate(trials, 1_700_000_000_000):
                run = uuid.uuid4().hex
                files = f"mlflow-artifacts:/{self._sweep}/{run}/artifacts"
                row = run, trial.name, self._sweep, time, time, files
                database.execute(f"INSERT INTO runs {_RUN}", row)
                database.execute(f"INSERT INTO tags {_LABEL}", (run, "mlflow.runName", trial.name))
                params = [(run, key, str(value)) for key, value in trial.params.items()]
                database.executemany(f"INSERT INTO params {_LABEL}", params)
                scores = [(run, name, 0, time, score) for name, score in trial.scores.items()]
                database.executemany(f"INSERT INTO metrics {_POINT}", scores)
                database.executemany(f"INSERT INTO latest_metrics {_POINT}", scores)
        return run

    def search(self, query: Query) -> list[str]:
        request = {
            "experiment_ids": [self._sweep],
            "filter": query.filter,
            "order_by": ["metrics.`val/loss` ASC"],
            "max_results": query.limit,
        }
        found = self._http.post(f"{_API}/runs/search", request)
        return [run["info"]["run_name"] for run in found.get("runs", [])]

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._folder / "mlflow.db")) as database, database:
            yield database


def _points(block: Block) -> Iterator[tuple[str, int, int, float]]:
    for name, values in block.values.items():
        for step, time, value in zip(block.steps, block.times, values, strict=True):
            yield name, step, round(time * 1000), value

"""Towerwatch, as `towerwatch server --auth` on SQLite, with nothing switched off.

Every request has a member's token, and every write a batch id. Points go to
`POST /runs/ID/metrics` with their times, a chart comes from `POST /series/query`, and a list from
`GET /runs`. A whole series comes from the Python client's `Run.series`, which asks for a NumPy
file, or as JSON from `GET /runs/ID/series`. A script uses `towerwatch.track`.
"""

import sys
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import towerwatch
from benchmarks.peers.connection import Connection
from benchmarks.peers.contender import Values, folder_bytes
from benchmarks.peers.log_loop import Script
from benchmarks.peers.workload import LOSS, Block, Query, Trial, in_parts
from tests.support.cluster import Cluster, environment
from towerwatch.wire.metrics import MetricsBatch, Points
from towerwatch.wire.runs import Finish, NewRun
from towerwatch_server.backend import open_database_alone
from towerwatch_server.db.database import Tx
from towerwatch_server.events.service import KEPT_SECONDS, expire_events
from towerwatch_server.runs import submission, tracked
from towerwatch_server.settings import ServerSettings

_RUNS_AT_ONCE = 250


class Towerwatch:
    version = towerwatch.__version__

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.cluster = stack.enter_context(Cluster(folder, "--auth"))
        self._folder, self._settings = folder, ServerSettings(folder / "server")
        url = self.cluster.url
        self._token = self.cluster.api.write("/tokens", {"name": "me", "role": "member"})["token"]
        connection = Connection(url, {"Authorization": f"Bearer {self._token}"})
        self._http = stack.enter_context(closing(connection))
        self._client = stack.enter_context(towerwatch.Client(url, self._token))

    def new_run(self) -> str:
        return str(self._http.post("/api/v1/runs", {})["id"])

    def write(self, run: str, block: Block) -> None:
        series = [
            {"name": name, "steps": block.steps, "values": values, "times": block.times}
            for name, values in block.values.items()
        ]
        batch = {"batch_id": uuid.uuid4().hex, "series": series}
        self._http.post(f"/api/v1/runs/{run}/metrics", batch)

    def read(self, run: str, name: str) -> Values:
        values: Values = self._http.get(f"/api/v1/runs/{run}/series", name=name)["values"]
        return values

    def read_array(self, run: str, name: str) -> Values:
        return self._client.run(run).series(name).values

    def store(self, block: Block) -> str:
        run = self.new_run()
        for part in in_parts(block, 1000):
            self.write(run, part)
        return run

    def chart(self, run: str, name: str, points: int) -> Values:
        query = {"runs": [run], "names": [name], "max_points": points}
        return list(self._http.post("/api/v1/series/query", query)["items"][0]["values"])

    def disk_bytes(self) -> int:
        """What the server's cleaning leaves once the live events, kept for 10 minutes, are gone."""
        with open_database_alone(self._settings) as db:
            db.clock_offset = KEPT_SECONDS + 1
            expire_events(db)
            db.release_free_pages()
        return folder_bytes(self._settings.home)

    def store_sweep(self, trials: Sequence[Trial]) -> str:
        """Through the services that the routes call, many runs to a transaction."""
        with open_database_alone(self._settings) as db:
            for start in range(0, len(trials), _RUNS_AT_ONCE):
                with db.write() as tx:
                    runs = [_add(tx, trial) for trial in trials[start : start + _RUNS_AT_ONCE]]
        return runs[-1]

    def search(self, query: Query) -> list[str]:
        page = self._http.get(
            "/api/v1/runs",
            project="sweep",
            filter=query.filter,
            sort="metrics.`val/loss`",
            limit=query.limit,
        )
        return [run["name"] for run in page["items"]]

    def script(self) -> Script:
        variables = environment(
            TOWERWATCH_SERVER=self.cluster.url,
            TOWERWATCH_TOKEN=self._token,
            TOWERWATCH_SPOOL=str(self._folder / "spool"),
        )
        opening = "import towerwatch; run = towerwatch.track(); run_id = run.id"
        call = "run.log({name: value}, step=step)"
        return Script(Path(sys.executable), variables, opening, call, "run.finish()")

    def logged(self, run: str) -> int:
        return len(self.read_array(run, LOSS))


def _add(tx: Tx, trial: Trial) -> str:
    run = submission.submit(tx, NewRun(name=trial.name, project="sweep", params={**trial.params}))
    series = [Points(name=name, steps=[0], values=[score]) for name, score in trial.scores.items()]
    tracked.log_metrics(tx, run, MetricsBatch(series=series))
    tracked.finish(tx, run, Finish())
    return run

"""List an MLflow server's runs, and turn each into a source."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from towerwatch.connection import TowerwatchError
from towerwatch_cli.exchange.mlflow_rest import Mlflow, NotThereError
from towerwatch_cli.exchange.source import Ending, Point, Source, SourceAwayError, SourceFile

PARENT_TAG = "mlflow.parentRunId"
PAGE_RUNS, PAGE_POINTS = 1000, 25_000
_PAGE_MODELS = 50
_ENDINGS: dict[str, Ending] = {"FINISHED": "succeeded", "FAILED": "failed", "KILLED": "cancelled"}

Json = dict[str, Any]


@dataclass(frozen=True)
class MlflowRun:
    experiment: Json
    document: Json
    models: list[Json]
    """Those that it logged. MLflow 3 keeps their files apart from the run's."""

    @property
    def id(self) -> str:
        info = self.document["info"]
        return str(info.get("run_id") or info["run_uuid"])

    @property
    def name(self) -> str:
        given = self.document["info"].get("run_name") or self.pairs("tags").get("mlflow.runName")
        return str(given or self.id[:8])

    def pairs(self, part: str) -> dict[str, Any]:
        pairs = self.document.get("data", {}).get(part, [])
        return {pair["key"]: pair.get("value", "") for pair in pairs}


def list_runs(mlflow: Mlflow, experiment_names: list[str]) -> list[MlflowRun]:
    """Those that are not deleted: oldest first, but each after its parent."""
    found = {}
    for experiment in _experiments(mlflow, experiment_names):
        ids = [experiment["experiment_id"]]
        models = _models(mlflow, ids)
        for item in mlflow.items("runs/search", "runs", experiment_ids=ids, max_results=PAGE_RUNS):
            run = MlflowRun(experiment, item, models[item["info"].get("run_id")])
            found[run.id] = run  # One that starts meanwhile pushes another onto two pages.

    ordered: dict[str, MlflowRun] = {}
    for run in sorted(found.values(), key=lambda one: _seconds(one, "start_time") or 0):
        line = [run]
        while (parent := found.get(line[-1].pairs("tags").get(PARENT_TAG, ""))) and (
            parent not in line
        ):
            line.append(parent)
        ordered |= {one.id: one for one in reversed(line)}
    return list(ordered.values())


def identity_of(mlflow_id: str) -> str:
    return f"mlflow:{mlflow_id}"


def as_source(mlflow: Mlflow, run: MlflowRun, *, with_files: bool) -> Source:
    tags, experiment_id = run.pairs("tags"), run.experiment["experiment_id"]
    tags.pop("mlflow.runName", None)
    source = Source(
        place=f"{mlflow.url}/#/experiments/{experiment_id}/runs/{run.id}",
        name=run.name,
        project="default" if run.experiment["name"] == "Default" else run.experiment["name"],
        identity=identity_of(run.id),
        notes=tags.get("mlflow.note.content", ""),
        submitter=tags.get("mlflow.user") or run.document["info"].get("user_id"),
        params=run.pairs("params"),
        tags=tags,
        state=_ENDINGS.get(run.document["info"].get("status")),
        started_at=_seconds(run, "start_time"),
        ended_at=_seconds(run, "end_time"),
    )
    inputs = run.document.get("inputs", {}).get("dataset_inputs", [])
    source.left_out += Counter({"description of a data set": len(inputs)})
    if with_files:
        try:
            source.files.extend(_files(mlflow, run))
        except SourceAwayError:
            raise
        except TowerwatchError as error:
            source.fail(f"Not all its files could be listed. {error}")
    return source


def points_of(mlflow: Mlflow, run: MlflowRun) -> Iterator[Point]:
    for name in run.pairs("metrics"):
        query = {"run_id": run.id, "metric_key": name, "max_results": PAGE_POINTS}
        for point in mlflow.items("metrics/get-history", "metrics", **query):
            value = float(point.get("value", 0))
            if abs(value) == sys.float_info.max:  # How MLflow's databases store an infinity.
                value = math.copysign(math.inf, value)
            yield name, int(point.get("step", 0)), value, int(point.get("timestamp", 0)) / 1000


def _experiments(mlflow: Mlflow, names: list[str]) -> list[Json]:
    try:
        found = list(mlflow.items("experiments/search", "experiments", max_results=PAGE_RUNS))
    except NotThereError as error:
        raise TowerwatchError(f"{mlflow.url} is not a server of MLflow 2 or later.") from error
    known = sorted(experiment["name"] for experiment in found)
    if unknown := [name for name in names if name not in known]:
        some = ", ".join(known[:20]) + ", ..." * (len(known) > 20)
        raise TowerwatchError(f"MLflow has no experiment {unknown[0]!r}. It has: {some}.")
    return [experiment for experiment in found if not names or experiment["name"] in names]


def _models(mlflow: Mlflow, ids: list[str]) -> dict[str, list[Json]]:
    by_run: dict[str, list[Json]] = defaultdict(list)
    search = {"experiment_ids": ids, "max_results": _PAGE_MODELS}
    try:
        for model in mlflow.items("logged-models/search", "models", **search):
            by_run[model["info"].get("source_run_id")].append(model["info"])
    except NotThereError:  # MLflow 2 keeps a model among its run's files.
        pass
    return by_run


def _seconds(run: MlflowRun, field: str) -> float | None:
    return int(run.document["info"].get(field, 0)) / 1000 or None


def _files(mlflow: Mlflow, run: MlflowRun) -> Iterator[SourceFile]:
    def in_run(folder: str | None) -> Iterator[Json]:
        return mlflow.items("artifacts/list", "files", run_id=run.id, path=folder)

    def in_model(route: str, folder: str | None) -> Iterator[Json]:
        return mlflow.items(f"{route}/directories", "files", artifact_directory_path=folder)

    for path, size in walk(in_run):
        query = {"run_id": run.id, "path": path}
        yield SourceFile(path, size, partial(mlflow.download, "/get-artifact", query))
    for model in run.models:
        route = f"logged-models/{model['model_id']}/artifacts"
        for path, size in walk(partial(in_model, route)):
            address, query = f"/ajax-api/2.0/mlflow/{route}/files", {"artifact_file_path": path}
            name = f"logged-models/{model['name']}/{model['model_id']}/{path}"
            yield SourceFile(name, size, partial(mlflow.download, address, query))


def walk(listing: Callable[[str | None], Iterator[Json]]) -> Iterator[tuple[str, int]]:
    """The path and size of each file. `listing` gives a folder's entries, with whole paths."""
    folders: list[str | None] = [None]
    for folder in folders:
        for entry in listing(folder):
            if not entry.get("is_dir"):
                yield entry["path"], int(entry.get("file_size", 0))
            elif entry["path"] not in folders:
                folders.append(entry["path"])

"""The models that MLflow's clients have logged here. Only MLflow's routes give them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from towerwatch.api import Api, route
from towerwatch_cli.exchange.mlflow_runs import Json, walk

_ALL = 50_000
"""The most that one search gives."""


@dataclass(frozen=True)
class LoggedModel:
    id: str
    experiment: str
    document: Json


def of_run(api: Api, run: str) -> list[LoggedModel]:
    """A model stays in its experiment when its run moves to another, so all are searched."""
    experiments = _search(api, "experiments", view_type="ALL").get("experiments", [])
    ids = [experiment["experiment_id"] for experiment in experiments]
    found = _search(api, "logged-models", experiment_ids=ids, filter=f"source_run_id = '{run}'")
    return [
        LoggedModel(model["info"]["model_id"], model["info"]["experiment_id"], model)
        for model in found.get("models", [])
    ]


def files_of(api: Api, model: LoggedModel) -> Iterator[tuple[str, str]]:
    """The name and the address of each."""
    base = f"{api.server}/api/2.0/mlflow-artifacts/artifacts"
    root = model.experiment, "models", model.id, "artifacts"

    def listing(folder: str | None) -> Iterator[Json]:
        start = f"{folder}/" if folder else ""
        reply = api.send("GET", base, params={"path": "/".join((*root, start))}).json()
        return (entry | {"path": start + entry["path"]} for entry in reply.get("files", []))

    for name, _ in walk(listing):
        yield name, base + route(*root, *name.split("/"))


def _search(api: Api, kind: str, **fields: Any) -> Json:
    address = f"{api.server}/api/2.0/mlflow/{kind}/search"
    found: Json = api.send("POST", address, json={"max_results": _ALL, **fields}).json()
    return found

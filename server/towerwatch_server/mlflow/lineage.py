"""The data sets and models that a run says it used, and the models that it made."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Literal

from pydantic import JsonValue, TypeAdapter, ValidationError

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import ConflictError
from towerwatch_server.mlflow.messages import DatasetInput, ModelLink, ModelRecord, as_dict
from towerwatch_server.mlflow.protocol import Entity
from towerwatch_server.mlflow.runs import TAGS
from towerwatch_server.mlflow.tables import run_inputs, run_models

_HISTORY_TAG = "mlflow.log-model.history"
_HISTORY = TypeAdapter(list[JsonValue])


def add_datasets(tx: Tx, run: Row, inputs: Iterable[DatasetInput]) -> None:
    """Of those with one name and digest, the first stays."""
    for item in inputs:
        tx.insert_new(
            run_inputs,
            run_id=run.id,
            name=item.dataset.name,
            digest=item.dataset.digest,
            context=as_dict(item.tags).get("mlflow.data.context"),
            description=item.model_dump(by_alias=True, exclude_none=True),
        )


def add_models(
    tx: Tx, run: Row, role: Literal["input", "output"], links: Iterable[ModelLink]
) -> None:
    for link in links:
        tx.insert_new(run_models, run_id=run.id, role=role, model_uid=link.model_id, step=link.step)


def add_record(tx: Tx, run: Row, record: ModelRecord) -> None:
    """MLflow keeps these as a list in a tag, without each flavor's `config`."""
    entry = record.model_dump(exclude_none=True)
    for flavor in entry["flavors"].values():
        flavor.pop("config", None)
    try:
        history = _HISTORY.validate_json(TAGS.of(tx, [run.id])[run.id].get(_HISTORY_TAG, "[]"))
    except ValidationError:
        raise ConflictError(f"The run's tag {_HISTORY_TAG} is not a list in JSON.") from None
    if json.dumps(entry) not in map(json.dumps, history):
        TAGS.set(tx, run.id, {_HISTORY_TAG: json.dumps([*history, entry])})


def of_runs(tx: Tx, run_ids: Collection[int]) -> dict[int, Entity]:
    """The `inputs` and `outputs` of each."""
    found: dict[int, Entity] = defaultdict(
        lambda: {
            "inputs": {"dataset_inputs": [], "model_inputs": []},
            "outputs": {"model_outputs": []},
        }
    )
    datasets = run_inputs.select().where(run_inputs.c.run_id.in_(run_ids))
    for row in tx.all(datasets.order_by(run_inputs.c.id)):
        found[row.run_id]["inputs"]["dataset_inputs"].append(row.description)
    links = run_models.select().where(run_models.c.run_id.in_(run_ids))
    for row in tx.all(links.order_by(run_models.c.id)):
        link = {"model_id": row.model_uid} | ({"step": row.step} if row.role == "output" else {})
        found[row.run_id][f"{row.role}s"][f"model_{row.role}s"].append(link)
    return found

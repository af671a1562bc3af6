"""Search logged models."""

from collections.abc import Sequence
from typing import Any, get_args

import sqlalchemy as sa

from towerwatch_server.db.database import Tx
from towerwatch_server.db.paging import SortKey
from towerwatch_server.mlflow import models, searching
from towerwatch_server.mlflow.messages import DatasetChoice, ModelOrder, ModelSearch, ModelStatus
from towerwatch_server.mlflow.protocol import Entity
from towerwatch_server.mlflow.tables import logged_models, model_points
from towerwatch_server.runs.search import Value, condition, syntax_of
from towerwatch_server.runs.search_syntax import Clause, Key

_Where = sa.ColumnElement[bool]

# Filters spell a status as the client's own enum does.
_STATUSES = {status: status.rpartition("_")[2] for status in get_args(ModelStatus)}
_ATTRIBUTES = {
    "model_id": Value(text=logged_models.c.uid),
    "name": Value(text=logged_models.c.name),
    "experiment_id": Value(text=sa.cast(logged_models.c.project_id, sa.Text)),
    "artifact_location": Value(text=logged_models.c.artifact_uri),
    "model_type": Value(text=logged_models.c.model_type),
    "source_run_id": Value(text=models.SOURCE_RUN),
    "status": Value(text=sa.case(_STATUSES, value=logged_models.c.status)),
    **dict.fromkeys(
        ("creation_time", "creation_timestamp", "creation_timestamp_ms"),
        searching.in_milliseconds(logged_models.c.created_at),
    ),
    **dict.fromkeys(
        ("last_updated_timestamp", "last_updated_timestamp_ms"),
        searching.in_milliseconds(logged_models.c.updated_at),
    ),
}
_OF_MODEL = model_points.c.model_id == logged_models.c.id


def search(tx: Tx, wanted: ModelSearch) -> tuple[list[Entity], str | None]:
    """With `datasets`, only points logged for one of them count, and a model needs one."""
    counted = [sa.or_(*map(_on_dataset, wanted.datasets))] if wanted.datasets else []

    def holds(clause: Clause) -> Any:
        return condition(clause, _value(clause.key, counted))

    query = models.SELECT.where(
        logged_models.c.project_id.in_([int(text) for text in wanted.experiment_ids]),
        logged_models.c.deleted_at.is_(None),
        *(sa.exists().where(_OF_MODEL, chosen) for chosen in counted),
        *searching.conditions(tx, wanted.filter, holds),
    )
    with syntax_of("order_by"):
        order = [_sort_key(item, counted) for item in wanted.order_by]
    newest = [SortKey(logged_models.c.created_at, True), SortKey(logged_models.c.id, True)]
    return searching.page(tx, query, [*order, *newest], wanted, models.views)


def _on_dataset(choice: DatasetChoice | ModelOrder) -> _Where:
    given = choice.model_dump(include={"dataset_name", "dataset_digest"})
    return sa.and_(
        sa.true(), *(model_points.c[name] == text for name, text in given.items() if text)
    )


def _sort_key(order: ModelOrder, counted: Sequence[_Where]) -> SortKey:
    entity, dot, name = order.field_name.partition(".")
    key = Key(entity, name) if dot else Key("attributes", entity)
    return searching.sort_key(_value(key, [*counted, _on_dataset(order)]), not order.ascending)


def _value(key: Key, counted: Sequence[_Where]) -> Value:
    if key.entity in ("params", "tags"):
        labels = models.PARAMS if key.entity == "params" else models.TAGS
        return Value(text=labels.text(logged_models.c.id, key.name))
    if key.entity == "metrics":
        latest = (c.desc().nulls_last() for c in model_points.c["step", "timestamp", "value"])
        points = sa.select(model_points.c.value).where(_OF_MODEL, model_points.c.key == key.name)
        return Value(number=points.where(*counted).order_by(*latest).limit(1).scalar_subquery())
    return searching.attribute(key, _ATTRIBUTES, "logged models")

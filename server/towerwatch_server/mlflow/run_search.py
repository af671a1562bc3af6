"""Search runs by MLflow's attributes, with the parser and the conditions of our own search."""

from typing import Any

import sqlalchemy as sa

from towerwatch_server.db.database import Tx
from towerwatch_server.db.paging import SortKey
from towerwatch_server.db.schema import Text
from towerwatch_server.metrics.tables import series
from towerwatch_server.mlflow import searching
from towerwatch_server.mlflow.messages import RunSearch
from towerwatch_server.mlflow.protocol import Entity
from towerwatch_server.mlflow.run_views import STATUSES, views
from towerwatch_server.mlflow.runs import NAME_TAG, NOTES_TAG
from towerwatch_server.mlflow.tables import run_inputs
from towerwatch_server.runs.search import Value, condition, holds, value_of
from towerwatch_server.runs.search_syntax import Clause, Key
from towerwatch_server.runs.tables import runs

_START_TIME = searching.in_milliseconds(sa.func.coalesce(runs.c.started_at, runs.c.created_at))
_USUAL_URI = sa.literal("mlflow-artifacts:/", Text) + sa.cast(runs.c.project_id, sa.Text)
_ATTRIBUTES = {
    "run_id": Value(text=runs.c.uid),
    **dict.fromkeys(("run_name", "run name", "Run name", "Run Name"), Value(text=runs.c.name)),
    "user_id": Value(text=sa.func.coalesce(runs.c.submitter, "")),
    "status": Value(text=sa.case(STATUSES, value=runs.c.state)),
    "artifact_uri": Value(
        text=sa.func.coalesce(runs.c.artifact_uri, _USUAL_URI + "/" + runs.c.uid + "/artifacts")
    ),
    **dict.fromkeys(("start_time", "created", "Created"), _START_TIME),
    "end_time": searching.in_milliseconds(runs.c.ended_at),
}
_OWN_TAGS = {
    Key("tags", NAME_TAG): Value(text=runs.c.name),
    Key("tags", NOTES_TAG): Value(text=sa.func.nullif(runs.c.notes, "", type_=Text)),
}
_OF_DATASETS = {name: Value(text=run_inputs.c[name]) for name in ("name", "digest", "context")}


def search(tx: Tx, wanted: RunSearch) -> tuple[list[Entity], str | None]:
    query = runs.select().where(
        runs.c.project_id.in_([int(text) for text in wanted.experiment_ids]),
        ~runs.c.purging,
        searching.in_view(runs.c.deleted_at, wanted.run_view_type),
        *searching.conditions(tx, wanted.filter, _condition),
    )
    order = searching.ordering([*wanted.order_by, "start_time DESC"], _sort_keys)
    return searching.page(tx, query, [*order, SortKey(runs.c.id, True)], wanted, views)


def _condition(clause: Clause) -> Any:
    key = clause.key
    if key.entity == "datasets":
        value = searching.attribute(Key("attributes", key.name), _OF_DATASETS, "data sets")
        return sa.exists().where(run_inputs.c.run_id == runs.c.id, condition(clause, value))
    if key.entity != "attributes" and key not in _OWN_TAGS:
        is_met = holds(clause)
    else:
        is_met = condition(clause, _value(key))
    if key.entity == "metrics" and clause.operator == "!=":  # NaN differs from every number
        return sa.or_(is_met, _has(key, series.c.last.is_(None)))
    return is_met


def _sort_keys(key: Key, descending: bool) -> list[SortKey]:
    keys = [searching.sort_key(_value(key), descending)]
    if key.entity == "metrics":  # NaN comes after the numbers, and before the runs with nothing
        keys.append(SortKey(sa.case((_has(key), 0), else_=1)))
    return keys


def _value(key: Key) -> Value:
    if key.entity == "attributes":
        return searching.attribute(key, _ATTRIBUTES, "runs")
    return _OWN_TAGS.get(key) or value_of(key)


def _has(key: Key, *more: sa.ColumnElement[bool]) -> sa.Exists:
    named = series.c.run_id == runs.c.id, series.c.name == key.name, series.c.points > 0
    return sa.exists().where(*named, *more)

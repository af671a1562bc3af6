"""A run's project, params and tags."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import sqlalchemy as sa

from towerwatch.wire.base import storable
from towerwatch_server.db.database import Tx
from towerwatch_server.errors import InvalidError
from towerwatch_server.names import require_short
from towerwatch_server.runs.tables import params, projects, tags

ByRun = dict[int, dict[str, Any]]

_decoded = json.JSONDecoder(parse_constant=str).decode


def project_id(tx: Tx, name: str) -> int:
    """A project exists from the first time that a run names it, and a deleted one comes back."""
    query = projects.select().filter_by(name=name)
    if tx.first(query) is None:
        require_short(tx, "project", name)
        tx.insert_new(projects, name=name, created_at=tx.now)
    project = tx.one(query)
    if project.deleted_at is not None:
        tx.update(projects, project.id, deleted_at=None, updated_at=tx.now)
    return int(project.id)


def set_params(tx: Tx, run_id: int, nested: Mapping[str, Any]) -> None:
    rows: dict[str, dict[str, Any]] = {}
    for key, value in _flattened(nested):
        try:
            if key in rows:
                raise ValueError("it is given twice, once nested and once with dots")
            if len(storable(key)) > tx.limits.name_length:
                raise ValueError(f"its name is too long. {tx.limits.stated('name_length')}")
            rows[key] = {"run_id": run_id, "key": key, **_columns(value)}
        except ValueError as error:
            raise InvalidError.field(f"params.{key!r}"[:200], str(error)) from None
    by_key = params.delete().where(params.c.run_id == run_id, params.c.key == sa.bindparam("name"))
    tx.each(by_key, [{"name": key} for key in rows])
    tx.each(params.insert(), list(rows.values()))


def set_tags(tx: Tx, run_id: int, changes: Mapping[str, str | None]) -> None:
    require_short(tx, "tags", *(key for key, text in changes.items() if text is not None))
    by_key = tags.delete().where(tags.c.run_id == run_id, tags.c.key == sa.bindparam("name"))
    tx.each(by_key, [{"name": key} for key in changes])
    rows = [{"run_id": run_id, "key": key, "text": text} for key, text in changes.items()]
    tx.each(tags.insert(), [row for row in rows if row["text"] is not None])


def params_of(tx: Tx, run_ids: Collection[int], keys: Collection[str] | None = None) -> ByRun:
    stored = _read(tx, params.c.json, run_ids, keys)
    for values in stored.values():  # As one list: a call costs more than a short value does.
        values.update(zip(list(values), _decoded(f"[{','.join(values.values())}]"), strict=True))
    return stored


def tags_of(tx: Tx, run_ids: Collection[int], keys: Collection[str] | None = None) -> ByRun:
    return _read(tx, tags.c.text, run_ids, keys)


def _read(
    tx: Tx, column: sa.Column[Any], run_ids: Collection[int], keys: Collection[str] | None
) -> ByRun:
    run_id, key = column.table.c.run_id, column.table.c.key
    query = sa.select(run_id, key, column).where(run_id.in_(run_ids)).order_by(run_id, key)
    found: ByRun = defaultdict(dict)
    for run, name, value in tx.all(query if keys is None else query.where(key.in_(keys))):
        found[run][name] = value
    return found


def _flattened(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _columns(value: Any) -> dict[str, Any]:
    encoded = storable(json.dumps(value, ensure_ascii=False))
    if value is None:
        return {"json": encoded, "text": None, "number": None}
    text = storable(value) if isinstance(value, str) else encoded
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    return {"json": encoded, "text": text, "number": number if math.isfinite(number) else None}

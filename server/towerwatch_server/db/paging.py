"""Keyset paging: a cursor holds the last row's sort keys, so pages stay right as rows arrive."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from towerwatch.wire.base import MAX_STEP, Item, Page, storable
from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.errors import InvalidError


@dataclass(frozen=True)
class PageRequest:
    limit: int
    cursor: str | None


@dataclass(frozen=True)
class SortKey:
    """Rows without a value come last, in either direction."""

    expression: sa.ColumnElement[Any]
    descending: bool = False


def fetch_page(
    tx: Tx, query: Select, keys: Sequence[SortKey], page: PageRequest
) -> tuple[Sequence[Row], str | None]:
    """One page of `query`, and the next page's cursor. The last key must be unique."""
    if page.cursor is not None:
        types = [key.expression.type.python_type for key in keys]
        query = query.where(_after(keys, _decode(page.cursor, types)))
    order = map(_ordered, keys)
    labelled = [key.expression.label(f"sort_key_{n}") for n, key in enumerate(keys)]
    rows = tx.all(query.add_columns(*labelled).order_by(*order).limit(page.limit + 1))
    if len(rows) <= page.limit:
        return rows, None
    return rows[:-1], _encode(list(rows[-2][-len(keys) :]))


def slice_page(count: int, page: PageRequest) -> tuple[slice, str | None]:
    """The same for a list held in memory."""
    start = 0 if page.cursor is None else max(0, _decode(page.cursor, [int])[0] or 0)
    end = start + page.limit
    return slice(start, end), _encode([end]) if end < count else None


def pinned(version: int, cursor: str | None) -> str | None:
    """A cursor that also says which version of a list its pages are of."""
    return cursor and _encode([version, cursor])


def unpinned(page: PageRequest) -> tuple[int | None, PageRequest]:
    if page.cursor is None:
        return None, page
    version, cursor = _decode(page.cursor, [int, str])
    return version, PageRequest(page.limit, cursor)


def page_of(items: list[Item], page: PageRequest) -> Page[Item]:
    window, cursor = slice_page(len(items), page)
    return Page(items=items[window], next=cursor)


def _ordered(key: SortKey) -> sa.ColumnElement[Any]:
    order = key.expression.desc() if key.descending else key.expression.asc()
    # PostgreSQL cannot read an index backwards with its nulls last, even if it has none.
    never_null = isinstance(key.expression, sa.Column) and not key.expression.nullable
    return order if never_null else order.nulls_last()


def _after(keys: Sequence[SortKey], values: Sequence[Any]) -> sa.ColumnElement[bool]:
    if not keys:
        return sa.false()
    column, value, rest = keys[0].expression, values[0], _after(keys[1:], values[1:])
    if value is None:
        return sa.and_(column.is_(None), rest)
    if isinstance(value, int):  # PostgreSQL would cast it to a column's type, which may be narrow.
        value = sa.literal(value, sa.BigInteger)
    beyond = column < value if keys[0].descending else column > value
    return sa.or_(beyond, column.is_(None), sa.and_(column == value, rest))


def _encode(values: list[Any]) -> str:
    return base64.urlsafe_b64encode(json.dumps(values).encode()).decode().rstrip("=")


def _decode(cursor: str, types: Sequence[type]) -> list[Any]:
    try:
        values = json.loads(base64.urlsafe_b64decode(cursor + "=="))
        return [_checked(value, kind) for value, kind in zip(values, types, strict=True)]
    except (ValueError, TypeError, RecursionError):
        message = "this is not a `next` from this list in this order; start again without it"
        raise InvalidError.field("cursor", message) from None


def _checked(value: object, kind: type) -> object:
    if value is not None and type(value) is not kind:
        raise TypeError(kind)
    if isinstance(value, int) and abs(value) > MAX_STEP:
        raise ValueError(value)
    return storable(value) if isinstance(value, str) else value

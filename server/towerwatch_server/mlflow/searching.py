"""What searches for experiments, runs and models share: filters, order, view types and pages."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.db.paging import PageRequest, SortKey, fetch_page
from towerwatch_server.errors import InvalidError, did_you_mean
from towerwatch_server.mlflow.messages import Search, ViewType
from towerwatch_server.mlflow.protocol import Entity
from towerwatch_server.runs.search import (
    Expression,
    Value,
    quick_to_plan,
    require_short_filter,
    syntax_of,
)
from towerwatch_server.runs.search_syntax import (
    ENTITIES,
    Clause,
    Key,
    SearchSyntaxError,
    parse_filter,
    parse_keys,
)

_ENTITIES = ENTITIES | dict.fromkeys(("dataset", "datasets"), "datasets")
_DIRECTION = re.compile(r"\s(asc|desc)$", re.IGNORECASE)
_QUOTED_WHOLE = re.compile(r"^`(\w+)\.")  # in an order, `metrics.loss` is metrics.`loss`
_VIEWED_AT_ONCE = 1000


def conditions(tx: Tx, text: str, build: Callable[[Clause], Any]) -> list[Any]:
    require_short_filter(text, tx.limits)
    with syntax_of("filter"):
        clauses = parse_filter(text, _ENTITIES) if text.strip() else []
        return quick_to_plan(list(map(build, clauses)))


def ordering(
    order_by: Iterable[str], sort_keys: Callable[[Key, bool], list[SortKey]]
) -> list[SortKey]:
    """`sort_keys` gets each key, and whether it is to descend."""
    order = []
    with syntax_of("order_by"):
        for text in map(str.strip, order_by):
            direction = _DIRECTION.search(text)
            written = text[: direction.start()] if direction else text
            key, *others = parse_keys(_QUOTED_WHOLE.sub(r"\1.`", written))
            if others:
                raise SearchSyntaxError("give each key as an item of its own")
            order += sort_keys(key, direction is not None and direction[1].lower() == "desc")
    return order


def sort_key(value: Value, descending: bool) -> SortKey:
    """As in MLflow, a param sorts as text. That is cut short, since the page's token carries it."""
    if value.text is not None:
        return SortKey(sa.func.substr(value.text, 1, 500, type_=value.text.type), descending)
    assert value.number is not None
    return SortKey(value.number, descending)


def attribute(key: Key, known: Mapping[str, Value], noun: str) -> Value:
    if key.entity != "attributes":
        raise SearchSyntaxError(f"{noun} cannot be searched by {key.entity}")
    if key.name not in known:
        hint = did_you_mean(key.name, known) or f" They have {', '.join(known)}."
        raise SearchSyntaxError(f"{noun} have no attribute {key.name!r}.{hint}")
    return known[key.name]


def in_milliseconds(seconds: Expression) -> Value:
    return Value(number=sa.func.round(seconds * 1000, type_=sa.Double))


def in_view(deleted_at: Expression, view_type: ViewType) -> sa.ColumnElement[bool]:
    if view_type == "ALL":
        return sa.true()
    return deleted_at.is_(None) if view_type == "ACTIVE_ONLY" else deleted_at.is_not(None)


def page(
    tx: Tx,
    query: Select,
    order: Sequence[SortKey],
    search: Search,
    views: Callable[[Tx, Sequence[Row]], list[Entity]],
) -> tuple[list[Entity], str | None]:
    """The entities, and the next page's token, which is one of our cursors."""
    request = PageRequest(search.max_results, search.page_token or None)
    try:
        rows, token = fetch_page(tx, query, order, request)
    except InvalidError:
        message = "this is not a `next_page_token` of this search; start again without it"
        raise InvalidError.field("page_token", message) from None
    starts = range(0, len(rows), _VIEWED_AT_ONCE)
    return [item for at in starts for item in views(tx, rows[at : at + _VIEWED_AT_ONCE])], token

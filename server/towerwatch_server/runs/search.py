"""Turn a search into SQL. Users' text only ever travels as bound values."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from towerwatch.wire.limits import Limits
from towerwatch.wire.runs import RunState
from towerwatch_server.db.database import Select
from towerwatch_server.db.paging import SortKey
from towerwatch_server.db.schema import Lower, Text, lowered
from towerwatch_server.errors import InvalidError, did_you_mean
from towerwatch_server.metrics.tables import series
from towerwatch_server.runs.search_syntax import (
    Clause,
    Key,
    SearchSyntaxError,
    parse_filter,
    parse_keys,
)
from towerwatch_server.runs.tables import IS_SHORT, SHORT, params, projects, runs, tags

Expression = sa.ColumnElement[Any]

_PROJECT = sa.select(projects.c.name).where(projects.c.id == runs.c.project_id).scalar_subquery()
_TEXT_ATTRIBUTES: dict[str, Expression] = {
    "id": runs.c.uid,
    "name": runs.c.name,
    "project": _PROJECT,
    "group": runs.c.group_name,
    "parent": runs.c.parent_uid,
    **{name: runs.c[name] for name in ("kind", "state", "submitter")},
}
_NUMBER_ATTRIBUTES: dict[str, Expression] = {
    **{name: sa.cast(runs.c[name], sa.Double) for name in ("step", "epoch", "priority")},
    **{name: runs.c[name] for name in ("created_at", "started_at", "ended_at")},
}
_OPERATORS: dict[str, Callable[[Expression, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    # PostgreSQL would take a backslash as an escape, and SQLite would not.
    "like": lambda column, text: column.like(text.replace("\\", "\\\\"), escape="\\"),
    "ilike": lambda column, text: _OPERATORS["like"](Lower(column), lowered(text)),
}
_LONGEST_PATTERN = 12_000
"""SQLite takes 50,000 bytes, and a character may have four."""
_MOST_JOINS = 6


@dataclass(frozen=True)
class Search:
    project: str | None = None
    states: Sequence[RunState] = ()
    words: str = ""
    filter: str = ""
    sort: str = ""
    trash: bool = False


@dataclass(frozen=True)
class Value:
    """A key's value in each run, as a number and as text, where it can be one."""

    number: Expression | None = None
    text: Expression | None = None


@contextmanager
def syntax_of(parameter: str) -> Iterator[None]:
    try:
        yield
    except SearchSyntaxError as error:
        raise InvalidError.field(parameter, str(error)) from None


def require_short_filter(text: str, limits: Limits) -> None:
    if len(text) > limits.filter_length:
        message = f"it has {len(text):,} characters. {limits.stated('filter_length')}"
        raise InvalidError.field("filter", message)


def matching(search: Search) -> Select:
    in_trash = runs.c.deleted_at.is_not(None)
    # A run that is being purged is in the trash too.
    query = runs.select().where(in_trash & ~runs.c.purging if search.trash else ~in_trash)
    if search.project is not None:
        named = sa.select(projects.c.id).where(projects.c.name == search.project)
        query = query.where(runs.c.project_id == named.scalar_subquery())
    if search.states:
        query = query.where(runs.c.state.in_(search.states))
    for word in lowered(search.words).split():
        texts = (Lower(column) for column in runs.c["name", "group_name", "notes"])
        mentions = (text.contains(word, autoescape=True) for text in texts)
        query = query.where(sa.or_(runs.c.uid.startswith(word, autoescape=True), *mentions))
    with syntax_of("filter"):
        clauses = parse_filter(search.filter) if search.filter.strip() else []
        return query.where(*quick_to_plan(list(map(holds, clauses))))


def ordering(query: Select, sort: str) -> tuple[Select, list[SortKey]]:
    """`query` with what it needs to sort, and the order: the key asked for, then the newest."""
    text, value = sort.strip(), Value()
    with syntax_of("sort"):
        key = one_key(text.removeprefix("-")) if text else None
        if key and key.entity == "attributes":
            value = _attribute(key.name)
        elif key:  # Joined, since a subquery for each run takes up to twice as long.
            table = _table_of(key).alias()
            query, value = query.outerjoin(table, _is_its_row(table, key)), _in_row(table, key)
    order = [] if value.number is None else [value.number]
    if value.text is not None:  # cut short, since the cursor carries it
        order.append(sa.func.substr(value.text, 1, 200, type_=Text))
    newest = [SortKey(runs.c.created_at, True), SortKey(runs.c.id, True)]
    return query, [*(SortKey(column, text.startswith("-")) for column in order), *newest]


def one_key(text: str) -> Key:
    key, *others = parse_keys(text)
    if others:
        raise SearchSyntaxError("give one key")
    return key


def holds(clause: Clause) -> Any:
    """Where an index has the runs that it holds for, the others are not looked at."""
    key = clause.key
    if key.entity == "attributes" or not clause.values:
        return condition(clause, value_of(key))
    table = _table_of(key)
    is_met = condition(clause, _in_row(table, key))
    if table is not series:
        found = sa.select(table.c.run_id).where(table.c.key == key.name, is_met)
        if isinstance(clause.values[0], float):
            return runs.c.id.in_(found)
        if clause.operator in ("=", "in") and all(len(str(v)) <= SHORT for v in clause.values):
            return runs.c.id.in_(found.where(sa.text(IS_SHORT)))
    # PostgreSQL can make a join of this, and cannot of a subquery that gives the value.
    return sa.exists().where(_is_its_row(table, key), is_met)


def quick_to_plan(conditions: Sequence[Any]) -> list[Any]:
    """PostgreSQL weighs every order of those that it can join, which for 200 takes minutes."""
    first, rest = conditions[:_MOST_JOINS], conditions[_MOST_JOINS:]
    return [*first, *(sa.Grouping(one).is_(True) for one in rest)]


def condition(clause: Clause, value: Value) -> Any:
    name = clause.key.name
    if not clause.values:
        column = value.number if value.text is None else value.text
        assert column is not None
        return column.is_(None) if clause.operator == "is null" else column.is_not(None)
    operand = clause.values[0]
    if isinstance(operand, float):
        if value.number is None or "like" in clause.operator:
            raise SearchSyntaxError(f"compare {name!r} with text in quotes")
        return _OPERATORS[clause.operator](value.number, operand)
    if value.text is None:
        raise SearchSyntaxError(f"compare {name!r} with a number, without quotes")
    if "like" in clause.operator and len(operand) > _LONGEST_PATTERN:
        raise SearchSyntaxError(f"a pattern can have at most {_LONGEST_PATTERN:,} characters")
    if clause.operator in ("in", "not in"):
        return (value.text.in_ if clause.operator == "in" else value.text.not_in)(clause.values)
    return _OPERATORS[clause.operator](value.text, operand)


def value_of(key: Key) -> Value:
    if key.entity == "attributes":
        return _attribute(key.name)
    table = _table_of(key)

    def looked_up(column: Expression | None) -> Expression | None:
        if column is None:
            return None
        return sa.select(column).where(_is_its_row(table, key)).scalar_subquery()

    stored = _in_row(table, key)
    return Value(looked_up(stored.number), looked_up(stored.text))


def _table_of(key: Key) -> sa.Table:
    return {"params": params, "tags": tags}.get(key.entity, series)


def _is_its_row(table: sa.FromClause, key: Key) -> sa.ColumnElement[bool]:
    name = table.c.key if "key" in table.c else table.c.name
    return sa.and_(table.c.run_id == runs.c.id, name == key.name)


def _in_row(table: sa.FromClause, key: Key) -> Value:
    if key.entity in ("params", "tags"):
        return Value(table.c.get("number"), table.c.text)
    return Value(number=table.c["last" if key.entity == "metrics" else key.entity])


def _attribute(name: str) -> Value:
    if name in _TEXT_ATTRIBUTES:
        return Value(text=_TEXT_ATTRIBUTES[name])
    if name in _NUMBER_ATTRIBUTES:
        return Value(number=_NUMBER_ATTRIBUTES[name])
    known = [*_TEXT_ATTRIBUTES, *_NUMBER_ATTRIBUTES]
    hint = did_you_mean(name, known) or f" For a metric, write metrics.`{name}`."
    raise SearchSyntaxError(f"a run has no attribute {name!r}.{hint}")

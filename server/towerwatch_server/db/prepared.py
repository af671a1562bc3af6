"""Statements that go straight to SQLite's driver, for what runs with every batch or poll.

SQLAlchemy still writes the SQL and converts the values. What is left out is its work around each
execution, which takes four times as long as SQLite does. Its events are not fired.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import sqlalchemy as sa

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
_Statement: TypeAlias = sa.Select[*tuple[Any, ...]] | sa.Insert | sa.Update | sa.Delete
_Conversions: TypeAlias = list[tuple[int, Callable[[Any], Any]]]


@dataclass
class Fetched:
    """The part of SQLAlchemy's result that `Tx` uses."""

    rows: list[Row]
    rowcount: int

    def all(self) -> list[Row]:
        return self.rows

    def first(self) -> Row | None:
        return self.rows[0] if self.rows else None

    def one(self) -> Row:
        if len(self.rows) != 1:
            raise sa.exc.MultipleResultsFound if self.rows else sa.exc.NoResultFound
        return self.rows[0]

    def scalar(self) -> Any:
        return self.rows[0][0] if self.rows else None


class Prepared:
    """Make one once, and give it to `Tx` like any statement. Its text must not vary with its
    values, so `IN` cannot take a bound list, and a write names its columns with `values`."""

    def __init__(self, statement: _Statement) -> None:
        self.statement = statement
        self._compiled: _Compiled | None = None

    def on_sqlite(self, connection: sa.Connection, each: Sequence[Mapping[str, Any]]) -> Fetched:
        """Run it once for each set of values."""
        if (compiled := self._compiled) is None:
            compiled = self._compiled = _Compiled(self.statement, connection.dialect)
        return on_driver(connection, compiled.sql, list(map(compiled.values, each)), compiled.row)


def on_driver(
    connection: sa.Connection,
    sql: str,
    each: Sequence[Sequence[Any]] = ((),),
    row: Callable[[Any], Any] = tuple,
) -> Fetched:
    """Errors are raised as SQLAlchemy's."""
    driver: Any = connection.connection.dbapi_connection
    try:
        cursor = driver.execute(sql, each[0]) if len(each) == 1 else driver.executemany(sql, each)
        return Fetched(list(map(row, cursor.fetchall())), cursor.rowcount)
    except sqlite3.Error as error:
        raise sa.exc.DBAPIError.instance(sql, None, error, sqlite3.Error) from error


class _Compiled:
    def __init__(self, statement: _Statement, dialect: sa.Dialect) -> None:
        compiled: Any = statement.compile(dialect=dialect)
        self.sql = str(compiled)
        self._names: list[str] = compiled.positiontup
        binds = [compiled.binds[name] for name in self._names]
        defaults = {column.key: column.default.arg for column in compiled.insert_prefetch}
        self._constants = {
            name: defaults.get(name, bind.value)
            for name, bind in zip(self._names, binds, strict=True)
            if name in defaults or not bind.required
        }
        columns = statement.exported_columns
        self._row = sa.result_tuple(list(map(str, columns.keys())))
        self._inward = _numbered(
            [bind.type.dialect_impl(dialect).bind_processor(dialect) for bind in binds]
        )
        self._outward = _numbered(
            [
                column.type.dialect_impl(dialect).result_processor(dialect, None)
                for column in columns
            ]
        )

    def values(self, bound: Mapping[str, Any]) -> list[Any]:
        known = {**self._constants, **bound}
        return _converted([known[name] for name in self._names], self._inward)

    def row(self, stored: tuple[Any, ...]) -> Row:
        return self._row(_converted(list(stored), self._outward) if self._outward else stored)


def _numbered(conversions: Sequence[Callable[[Any], Any] | None]) -> _Conversions:
    return [(place, convert) for place, convert in enumerate(conversions) if convert]


def _converted(values: list[Any], conversions: _Conversions) -> list[Any]:
    for place, convert in conversions:
        values[place] = convert(values[place])
    return values

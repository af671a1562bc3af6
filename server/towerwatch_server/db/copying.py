"""Copy a whole database. Its own tables say what it holds, since it may be an older release's."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from towerwatch_server.db.counters import raise_counters, read_counters

_ROWS_AT_ONCE = 200


def tables_of(connection: sa.Connection) -> sa.MetaData:
    found = sa.MetaData()
    found.reflect(connection, only=lambda name, _: name != "alembic_version")
    return found


def copy_pages(source: sa.Connection, target: Path) -> None:
    """A SQLite database as the connection's transaction sees it. Writers go on meanwhile."""
    driver: Any = source.connection.driver_connection
    with closing(sqlite3.connect(target)) as copy:
        driver.backup(copy)


def copy_rows(source: sa.Connection, target: sa.Connection) -> None:
    """Replace the rows of a database of the same schema, of either kind, in constant memory."""
    tables = tables_of(source).sorted_tables
    for table in reversed(tables):
        target.execute(sa.table(table.name).delete())
    for table in tables:
        # JSON passes as the text that it is, and the target takes each value as its column's type.
        columns = [sa.cast(c, sa.Text) if isinstance(c.type, sa.JSON) else c for c in table.c]
        names = table.c.keys()
        insert = sa.table(table.name, *map(sa.column, names)).insert()
        query = sa.select(*columns).execution_options(yield_per=_ROWS_AT_ONCE)
        for rows in source.execute(query).partitions():
            target.execute(insert, [dict(zip(names, row, strict=True)) for row in rows])
    raise_counters(target, read_counters(source))

"""The commonest statements, each built once: building one costs several times what running it does.

They take each column's value under the column's name, and a row's id as `row`.
"""

from functools import cache

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from towerwatch_server.db.prepared import Prepared

Columns = tuple[str, ...]


@cache
def get(table: sa.Table) -> Prepared:
    return Prepared(table.select().where(_is_the_row(table)))


@cache
def lock(table: sa.Table, skip_locked: bool) -> Prepared:
    query = table.select().where(_is_the_row(table))
    return Prepared(query.with_for_update(key_share=True, skip_locked=skip_locked))


@cache
def update(table: sa.Table, columns: Columns) -> Prepared:
    return Prepared(table.update().where(_is_the_row(table)).values(_bound(table, columns)))


@cache
def insert(table: sa.Table, columns: Columns) -> Prepared:
    return Prepared(table.insert().values(_bound(table, columns)))


@cache
def insert_returning(table: sa.Table, columns: Columns) -> Prepared:
    return Prepared(table.insert().values(_bound(table, columns)).returning(table))


@cache
def insert_new(table: sa.Table, columns: Columns, is_sqlite: bool) -> Prepared:
    """It gives a row unless a unique key is taken."""
    adding = sqlite.insert(table) if is_sqlite else postgresql.insert(table)
    return Prepared(
        adding.values(_bound(table, columns)).on_conflict_do_nothing().returning(sa.literal(1))
    )


def _is_the_row(table: sa.Table) -> sa.ColumnElement[bool]:
    return table.c.id == sa.bindparam("row")


def _bound(table: sa.Table, columns: Columns) -> dict[str, sa.BindParameter[object]]:
    return {name: sa.bindparam(name, type_=table.c[name].type) for name in columns}

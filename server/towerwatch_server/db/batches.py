"""Bulk deletion in short transactions, so that heartbeats get their turn on SQLite."""

import sqlalchemy as sa

from towerwatch_server.db.database import Database

_ROWS_AT_ONCE = 1000


def delete_in_batches(db: Database, table: sa.Table, where: sa.ColumnElement[bool]) -> None:
    batch = sa.select(table.c.id).where(where).limit(_ROWS_AT_ONCE)
    while True:
        with db.write() as tx:
            if tx.execute(table.delete().where(table.c.id.in_(batch))) < _ROWS_AT_ONCE:
                return

"""Two locks among the processes that share a database. A process that dies lets go of both.

One process at a time looks at the schema and changes it. Each then holds a share of the other lock
for as long as it works, so that a newer one does not change the schema under it.
"""

import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from towerwatch_server.db.database import Database

log = logging.getLogger(__name__)

_START, _USE = 8470, 8471
"""PostgreSQL's advisory locks go by number."""
_WAITING = "Waiting for another process, which is opening, migrating or restoring the database."


@contextmanager
def taking_turns(db: Database) -> Iterator[None]:
    if db.file:
        with _lock_file(db, "start") as file:
            if not try_lock(file, fcntl.LOCK_EX):
                log.info(_WAITING)
                fcntl.flock(file, fcntl.LOCK_EX)
            yield
        return
    with db.own_connection() as connection:
        if not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_START))):
            log.info(_WAITING)
            connection.execute(sa.select(sa.func.pg_advisory_lock(_START)))
        connection.commit()
        yield


def is_in_use(db: Database) -> bool:
    """Ask during one's turn, when no other process can begin to use it."""
    if db.file:
        with _lock_file(db, "use") as file:
            return not try_lock(file, fcntl.LOCK_EX)
    with db.engine.connect() as connection:
        # The sessions of a server that has just stopped take a moment to end.
        connection.exec_driver_sql("SET LOCAL lock_timeout = '1s'")
        try:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_USE)))
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != "55P03":  # lock_not_available
                raise
            return True
    return False


@contextmanager
def using(db: Database) -> Iterator[None]:
    """Enter it during one's turn, and close the database afterwards."""
    if db.file:
        with _lock_file(db, "use") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            yield
        return
    # Every connection takes a share, so that it is there again after PostgreSQL has restarted.
    sa.event.listen(db.engine, "connect", _take_share)
    db.engine.dispose()
    db.engine.connect().close()
    yield


def try_lock(file: int, how: int) -> bool:
    try:
        fcntl.flock(file, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _lock_file(db: Database, name: str) -> Iterator[int]:
    """Not the database's own file: closing that would drop the locks that SQLite holds on it."""
    file = os.open(f"{db.file}-{name}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        yield file
    finally:
        os.close(file)


def _take_share(connection: Any, _: object) -> None:
    connection.execute(f"SELECT pg_advisory_lock_shared({_USE})")
    connection.commit()

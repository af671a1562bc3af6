"""Locks among the processes that share a database. A process that dies lets go of them.

One process at a time looks at the schema and changes it. Each then holds a share of another lock
for as long as it works, so that a newer one does not change the schema under it.
"""

import fcntl
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from functools import partial
from typing import Any

import sqlalchemy as sa

from towerwatch_server.db.database import Database, limit_idling

log = logging.getLogger(__name__)

_START, _USE = 8470, 8471
"""PostgreSQL's advisory locks go by number."""
_WAITING = "Waiting for another process, which is opening, migrating or restoring the database."
_REVISION = "SELECT version_num FROM alembic_version"


class Duty(Enum):
    CLEANING = 8472
    PREEMPTION = 8473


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


@contextmanager
def keeping_others_out(db: Database) -> Iterator[bool]:
    """During one's turn. False if another process is using the database.

    It is held to the end, for a server that had lost its connections takes no turn to come back.
    """
    if db.file:
        with _lock_file(db, "use") as file:
            yield try_lock(file, fcntl.LOCK_EX)
        return
    with db.own_connection() as connection:
        # The sessions of a server that has just stopped take a moment to end.
        connection.exec_driver_sql("SET LOCAL lock_timeout = '1s'")
        try:
            connection.execute(sa.select(sa.func.pg_advisory_lock(_USE)))
            connection.commit()
            alone = True
        except sa.exc.OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != "55P03":  # lock_not_available
                raise
            alone = False
        yield alone


@contextmanager
def using(db: Database) -> Iterator[None]:
    """Enter it during one's turn, and close the database afterwards."""
    if db.file:
        with _lock_file(db, "use") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            yield
        return
    with db.read() as tx:
        revision = tx.scalar(sa.text(_REVISION))
    # Every connection takes a share, so that it is there again after PostgreSQL has restarted.
    sa.event.listen(db.engine, "connect", partial(_take_share, revision))
    db.engine.dispose()
    db.engine.connect().close()
    yield


@contextmanager
def sole_charge(db: Database, duty: Duty, seconds: float) -> Iterator[bool]:
    """False if another server is at this duty. After `seconds` it is taken to have frozen.

    It saves work and conflicts, and so does nothing on SQLite, which has one server.
    """
    if db.is_sqlite:
        yield True
        return
    connection = db.engine.connect()
    try:
        limit_idling(connection, seconds)
        yield bool(connection.scalar(sa.select(sa.func.pg_try_advisory_xact_lock(duty.value))))
    finally:
        with suppress(sa.exc.OperationalError):  # The lock has gone with the session.
            connection.rollback()
        connection.close()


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


def _take_share(revision: str, connection: Any, _: object) -> None:
    """A process with no connection left has no share, so a newer one may have migrated."""
    connection.execute(f"SELECT pg_advisory_lock_shared({_USE})")
    [(found,)] = connection.execute(_REVISION)
    connection.commit()
    if found != revision:
        connection.close()
        raise connection.OperationalError(
            f"it was migrated from schema {revision} to {found} while this process was cut off "
            "from it. Stop this one, and upgrade it"
        )

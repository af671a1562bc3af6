"""Connections to PostgreSQL that wait for nothing for ever, and that fail in only one way."""

import threading
import time
from typing import Any

import psycopg
import sqlalchemy as sa

from towerwatch_server.db.postgres_url import Parameters

ANSWER_SECONDS = 5
"""For what takes a sound database no time: accepting a connection, a ping, reporting a time-out."""
STATEMENT_SECONDS = 45
"""Less than a client waits for a reply."""

_DEFAULTS = {"connect_timeout": str(ANSWER_SECONDS), "fallback_application_name": "towerwatch"}
_SESSION = """
    -- Or a machine that loses power keeps its locks and its connections for two hours.
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    -- Compiling a search of 50,000 runs takes twice as long as the search does.
    SET jit = off;
    -- Senders forget what is acknowledged, so it must outlast a crash.
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'
"""
_STATEMENT_LIMIT = """
    SELECT set_config('statement_timeout', %s, false)
    WHERE current_setting('statement_timeout') = '0'
"""


class _Connection(psycopg.Connection[Any]):
    """A frozen database enforces no time-out, and its kernel answers TCP's keep-alives for it."""

    patience: float | None = None

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        if self.patience is None:
            return super().wait(gen, *arguments, **options)
        is_ping = self.autocommit  # All else is in a transaction.
        seconds, began = ANSWER_SECONDS if is_ping else self.patience, time.monotonic()
        try:
            return super().wait(gen, *arguments, **options | {"timeout": seconds})
        except psycopg.OperationalError as error:
            if time.monotonic() < began + seconds:
                raise
            self.close()
            raise psycopg.OperationalError(f"no answer in {seconds:g} seconds") from error


class _Connector:
    """While the database does not answer, one thread waits for it and the others fail at once."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = _DEFAULTS | parameters | {"client_encoding": "UTF8"}
        self._silent = False
        self._trying = threading.Lock()

    def connect(self, _dialect: Any, _record: Any, _arguments: Any, adapting: Any) -> _Connection:
        if not self._silent:
            return self._open(adapting)
        if not self._trying.acquire(blocking=False):
            raise psycopg.OperationalError("the last connection timed out")
        try:
            return self._open(adapting)
        finally:
            self._trying.release()

    def _open(self, adapting: Any) -> _Connection:
        try:
            connection = _Connection.connect(**adapting | self._parameters)
        except psycopg.OperationalError as error:
            self._silent = isinstance(error, psycopg.errors.ConnectionTimeout)
            raise
        self._silent = False
        connection.patience = ANSWER_SECONDS
        connection.execute(_SESSION)
        connection.commit()
        connection.patience = None
        return connection


def attach(engine: sa.Engine, parameters: Parameters) -> None:
    sa.event.listen(engine, "do_connect", _Connector(parameters).connect)
    sa.event.listen(engine, "handle_error", _as_outage)


def limit_statements(connection: _Connection, _: object) -> None:
    """A `statement_timeout` of the URL, the role or the database stands."""
    connection.patience = ANSWER_SECONDS
    connection.execute(_STATEMENT_LIMIT, [f"{STATEMENT_SECONDS}s"])
    [(limit,)] = connection.execute("SELECT current_setting('statement_timeout')::interval")
    connection.commit()
    connection.patience = limit.total_seconds() + ANSWER_SECONDS


def _as_outage(context: sa.engine.ExceptionContext) -> Exception | None:
    """Whatever the driver calls it, a lost session is an `OperationalError`, and so a 503."""
    cause = context.original_exception
    if isinstance(cause, psycopg.errors.ReadOnlySqlTransaction):
        context.is_disconnect = True  # It has become a standby. A new connection may do better.
    lost = context.is_disconnect and isinstance(cause, psycopg.Error) and not context.is_pre_ping
    if lost and not isinstance(cause, psycopg.OperationalError):
        return sa.exc.OperationalError(None, None, cause, connection_invalidated=True)
    return None

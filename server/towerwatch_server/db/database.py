"""Read and write transactions that behave alike on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import pydantic_core
import sqlalchemy as sa

from towerwatch.wire.limits import Limits
from towerwatch_server.db import statements
from towerwatch_server.db.changes import Changes, Topic
from towerwatch_server.db.places import CONNECTIONS, SharedPlaces
from towerwatch_server.db.prepared import Fetched, Prepared, on_driver
from towerwatch_server.db.schema import lowered
from towerwatch_server.errors import RefusalError, StartupError

Row: TypeAlias = sa.Row[*tuple[Any, ...]]
Select: TypeAlias = sa.Select[*tuple[Any, ...]]
Statement: TypeAlias = sa.Executable | Prepared

_URL_FORMS = "The database URL must be postgresql://USER@HOST:PORT/NAME or sqlite:///FILE."
_BUSY_SECONDS = 60
_KEPT_OPEN = 8
IDLE_WRITER_SECONDS = 15
"""Then PostgreSQL takes its locks from a server that has frozen or been cut off. Half a lease."""
_CLOCK = sa.select(sa.extract("epoch", sa.func.clock_timestamp()))
_PRAGMAS = (
    "journal_mode = WAL",
    "journal_size_limit = 67108864",
    "synchronous = FULL",
    "foreign_keys = ON",
    "case_sensitive_like = ON",
)


class Tx:
    """One transaction. Services take it; whoever opened it commits."""

    def __init__(self, connection: sa.Connection, clock_offset: float, limits: Limits) -> None:
        self.connection = connection
        self.limits = limits
        self.after_commit: list[Callable[[], object]] = []
        self.changed: set[Topic] = set()
        """What polls should look at, once this is committed."""
        self.late_refusal: RefusalError | None = None
        """Raised after the commit, for a request of which only a part could be stored."""
        self._clock_offset = clock_offset
        self._is_sqlite = connection.dialect.name == "sqlite"

    @cached_property
    def now(self) -> float:
        """The database's clock, which all servers share."""
        if self._is_sqlite:
            return time.time() + self._clock_offset
        return float(self.scalar(_CLOCK)) + self._clock_offset

    def execute(self, statement: Statement, /, **bound: Any) -> int:
        """Returns the number of rows changed."""
        return self._run(statement, bound).rowcount

    def each(self, statement: Statement, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            self._run(statement, *rows)

    def all(self, statement: Statement, /, **bound: Any) -> Sequence[Row]:
        return self._run(statement, bound).all()

    def first(self, statement: Statement, /, **bound: Any) -> Row | None:
        return self._run(statement, bound).first()

    def one(self, statement: Statement, /, **bound: Any) -> Row:
        return self._run(statement, bound).one()

    def scalar(self, statement: Statement, /, **bound: Any) -> Any:
        return self._run(statement, bound).scalar()

    def scalars(self, statement: Statement, /, **bound: Any) -> Sequence[Any]:
        return [row[0] for row in self.all(statement, **bound)]

    def insert(self, table: sa.Table, **values: Any) -> Row:
        return self.one(statements.insert_returning(table, tuple(values)), **values)

    def add(self, table: sa.Table, **values: Any) -> None:
        """Insert a row that need not be read back."""
        self.execute(statements.insert(table, tuple(values)), **values)

    def insert_new(self, table: sa.Table, **values: Any) -> bool:
        """Insert unless a unique key is taken, and say whether it was new."""
        statement = statements.insert_new(table, tuple(values), self._is_sqlite)
        return self.first(statement, **values) is not None

    def copy(self, table: sa.Table, where: sa.ColumnElement[bool], **changes: object) -> None:
        """Insert the matching rows again, in the same order, with new ids and these changes."""
        columns = [column for column in table.c if column.name != "id"]
        values = [
            sa.literal(changes[column.name], column.type) if column.name in changes else column
            for column in columns
        ]
        rows = sa.select(*values).where(where).order_by(*table.primary_key)
        self.execute(table.insert().from_select(columns, rows))

    def total(self, value: sa.ColumnElement[Any], where: sa.ColumnElement[bool]) -> int:
        return int(self.scalar(sa.select(sa.func.sum(value)).where(where)) or 0)

    def update(self, table: sa.Table, row_id: object, **values: Any) -> None:
        self.execute(statements.update(table, tuple(values)), row=row_id, **values)

    def get(self, table: sa.Table, row_id: object) -> Row:
        return self.one(statements.get(table), row=row_id)

    def lock(self, table: sa.Table, row_id: object, *, skip_locked: bool = False) -> Row | None:
        """The row as it is now, held until the transaction ends. On SQLite a writer holds all.

        Locks are taken in the order worker, job, then run or data set.
        """
        return self.first(statements.lock(table, skip_locked), row=row_id)

    def _run(
        self, statement: Statement, *each: Mapping[str, Any]
    ) -> sa.CursorResult[*tuple[Any, ...]] | Fetched:
        if isinstance(statement, Prepared):
            if self._is_sqlite:
                return statement.on_sqlite(self.connection, each)
            statement = statement.statement
        return self.connection.execute(statement, each)


class Database:
    def __init__(self, url: str, limits: Limits | None = None) -> None:
        self._limits = limits or Limits()
        self.engine, self._name = _engine(url)
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self.file = Path(str(self.engine.url.database)) if self.is_sqlite else None
        self.changes = Changes(is_only_server=self.is_sqlite)
        self.clock_offset = 0.0
        """Added to every reading of the clock, so that a test can let a week pass."""
        # SQLite makes a blocked writer poll, and the unlucky starve. They queue here instead.
        self._writer = threading.Lock()
        self._writers_connection: sa.Connection | None = None
        self._place = nullcontext if self.is_sqlite else SharedPlaces().one
        self._waits_are_limited = False

    def __str__(self) -> str:
        return self._name

    def limit_waits(self) -> None:
        """For serving. A migration, a backup or a restore may take as long as it needs."""
        if not self.is_sqlite:
            from towerwatch_server.db.postgres import limit_statements

            # First, so that it covers whatever else a new connection does.
            sa.event.listen(self.engine, "connect", limit_statements, insert=True)
            self._waits_are_limited = True

    @contextmanager
    def own_connection(self) -> Iterator[sa.Connection]:
        """One that is closed afterwards, so that its settings and locks end with it."""
        with self.engine.connect() as connection:
            connection.detach()
            yield connection

    @contextmanager
    def read(self) -> Iterator[Tx]:
        """A snapshot: all its queries see the same moment."""
        with self._place(), self.engine.connect() as connection:
            if self.is_sqlite:
                on_driver(connection, "BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield Tx(connection, self.clock_offset, self._limits)

    @contextmanager
    def write(self) -> Iterator[Tx]:
        """Durable once the block ends. Heartbeats wait on it, so do no file or network I/O."""
        with self._sqlite_write() if self.is_sqlite else self._postgres_write() as connection:
            yield (tx := Tx(connection, self.clock_offset, self._limits))
        self.changes.note(tx.changed)
        for action in tx.after_commit:
            action()
        if tx.late_refusal:
            raise tx.late_refusal

    def release_free_pages(self) -> None:
        """Give deleted rows' space back to the file system. PostgreSQL has autovacuum."""
        while self.is_sqlite:
            with self._writer, self.engine.connect() as connection:
                before = connection.exec_driver_sql("PRAGMA freelist_count").scalar()
                driver: Any = connection.connection.driver_connection
                driver.executescript("PRAGMA incremental_vacuum(2000)")
                if connection.exec_driver_sql("PRAGMA freelist_count").scalar() in (0, before):
                    _empty_write_ahead_log(driver)
                    return

    def close(self) -> None:
        if self._writers_connection is not None:
            self._writers_connection.close()
            self._writers_connection = None
        self.engine.dispose()

    @contextmanager
    def _sqlite_write(self) -> Iterator[sa.Connection]:
        """Always on one connection: its cache of pages is emptied whenever another has written."""
        with self._writer:
            connection = self._writers_connection or self.engine.connect()
            self._writers_connection = None
            try:
                with connection.begin():
                    on_driver(connection, "BEGIN IMMEDIATE")
                    yield connection
            except BaseException:
                connection.close()  # Only the pool rolls back what a failed commit has left open.
                raise
            self._writers_connection = connection

    @contextmanager
    def _postgres_write(self) -> Iterator[sa.Connection]:
        with self._place(), self.engine.begin() as connection:
            if self._waits_are_limited:
                limit_idling(connection, IDLE_WRITER_SECONDS)
            yield connection


def limit_idling(connection: sa.Connection, seconds: float) -> None:
    """PostgreSQL ends this transaction if it is ever left waiting for so long."""
    limit = f"SET LOCAL idle_in_transaction_session_timeout = {round(seconds * 1000)}"
    connection.exec_driver_sql(limit)


def _engine(url: str) -> tuple[sa.Engine, str]:
    """And a name for it that holds no password."""
    scheme, _, rest = url.partition("://")
    if scheme == "sqlite" and rest.startswith("/") and rest not in ("/", "/:memory:"):
        # Not parsed as a URL, since a folder's name may hold `?` or `%`.
        file = sa.URL.create("sqlite", database=rest[1:])
        engine = _create_engine(file, max_overflow=-1, connect_args={"timeout": _BUSY_SECONDS})
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine, rest[1:]
    if scheme not in ("postgresql", "postgres", "postgresql+psycopg"):
        raise StartupError(_URL_FORMS)
    try:
        from towerwatch_server.db import postgres, postgres_url
    except ImportError as error:
        raise StartupError(
            "PostgreSQL needs its driver. Install Towerwatch with the `postgres` extra, or run: "
            "pip install 'psycopg[binary]'"
        ) from error
    parameters = postgres_url.parameters_of(url)
    engine = _create_engine(
        "postgresql+psycopg://",
        max_overflow=CONNECTIONS - _KEPT_OPEN,
        pool_pre_ping=True,
        isolation_level="READ COMMITTED",  # whatever the database's default
    )
    postgres.attach(engine, parameters)
    return engine, postgres_url.described(parameters)


def _create_engine(url: str | sa.URL, **options: Any) -> sa.Engine:
    def strict_json(value: object) -> str:
        return pydantic_core.to_json(value, inf_nan_mode="strings").decode()

    # Errors are logged, and a statement's parameters are people's data.
    return sa.create_engine(
        url, pool_size=_KEPT_OPEN, json_serializer=strict_json, hide_parameters=True, **options
    )


def _empty_write_ahead_log(connection: sqlite3.Connection) -> None:
    """The file shrinks only now. It gives up at once if a reader is in the way: writers wait."""
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
    finally:
        connection.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `read` and `write` say BEGIN themselves
    # It must come before a file's first write. Later it would be a write, by whoever only reads.
    if connection.execute("PRAGMA page_count").fetchone() == (0,):
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    # SQLite's own knows only ASCII.
    connection.create_function("lower", 1, lambda text: text and lowered(text), deterministic=True)

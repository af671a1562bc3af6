"""The metadata that each feature's tables join, and the column types they share."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, overload

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

# SQLite numbers rows by itself only in a column declared INTEGER, which has 64 bits there.
Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# Sorted by code point on both databases, whatever PostgreSQL's locale.
Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
Json = sa.JSON(none_as_null=True)
"""Takes wire models too. Non-finite numbers come back as the strings that `float` reads."""
Seconds = sa.Double[float]()
"""A moment on the database's clock, in Unix seconds."""


class Lower(sa.FunctionElement[str]):
    """Lower case in every script. Under the "C" collation, PostgreSQL's knows only ASCII."""

    type = sa.Text()
    inherit_cache = True


def lowered(text: str) -> str:
    """What `Lower` gives: a letter for each letter, wherever it stands, as in PostgreSQL.

    Python alone makes two of a dotted capital I, and another sigma at a word's end.
    """
    return text.replace("\u0130", "i").replace("\u03a3", "\u03c3").lower()


@compiles(Lower)
def _compile_lower(element: Lower, compiler: SQLCompiler, **options: Any) -> str:
    collation = ' COLLATE "default"' if compiler.dialect.name == "postgresql" else ""
    return f"lower({compiler.process(element.clauses, **options)}{collation})"


def primary_key() -> sa.Column[int]:
    return sa.Column("id", Id, primary_key=True)


def owner(name: str, target: str, *, primary_key: bool = False) -> sa.Column[int]:
    """A reference to the row that this one belongs to, and is deleted with."""
    reference = sa.ForeignKey(target, ondelete="CASCADE")
    return sa.Column(name, Id, reference, nullable=False, primary_key=primary_key)


def one_of(column: str, values: Iterable[str]) -> sa.CheckConstraint:
    return sa.CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


@overload
def moment(seconds: float) -> datetime: ...
@overload
def moment(seconds: None) -> None: ...
def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(round(seconds, 3), UTC)

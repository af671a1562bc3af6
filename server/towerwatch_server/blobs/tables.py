"""A row for each file in the store. It comes before the file, so no file goes unaccounted for."""

import sqlalchemy as sa

from towerwatch_server.db.schema import Id, Seconds, Text, metadata, one_of, primary_key

blobs = sa.Table(
    "blobs",
    metadata,
    primary_key(),
    sa.Column("key", Text, nullable=False, unique=True),
    sa.Column("state", Text, nullable=False),
    sa.Column("sha256", Text, index=True),
    sa.Column("size", sa.BigInteger),
    sa.Column("unused_since", Seconds),
    one_of("state", ("writing", "stored", "doomed")),
)

blob_store = sa.Table(
    # One row: what the store's label must say, and where the store last was.
    "blob_store",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("label", Text, nullable=False),
    sa.Column("moves", sa.Integer, nullable=False),
    sa.Column("place", Text),
)


def blob_reference(name: str, *, nullable: bool = False) -> sa.Column[int]:
    """A column that keeps a blob alive. The sweeper finds every such column by itself."""
    return sa.Column(name, Id, sa.ForeignKey(blobs.c.id), nullable=nullable, index=True)


def referred_to(tables: sa.MetaData) -> sa.ColumnElement[bool]:
    """Whether any row of these tables keeps a blob alive."""
    own = tables.tables["blobs"]
    keys = [key for table in tables.tables.values() for key in table.foreign_keys]
    return sa.or_(
        *(sa.exists().where(key.parent == own.c.id) for key in keys if key.references(own))
    )

"""A summary row per series, its points in chunks, their outlines, and batches not yet sealed."""

import sqlalchemy as sa

from towerwatch_server.db.schema import Id, Seconds, Text, metadata, owner, primary_key

series = sa.Table(
    "series",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("name", Text, nullable=False),
    sa.Column("points", sa.BigInteger, nullable=False),
    sa.Column("last_step", sa.BigInteger),
    sa.Column("last_time", sa.BigInteger),
    # Null stands for NaN, which SQLite cannot store and which sorts like a missing value.
    sa.Column("last", sa.Double),
    sa.Column("min", sa.Double),
    sa.Column("max", sa.Double),
    sa.Column("best", sa.Double),
    sa.UniqueConstraint("run_id", "name"),
)

chunks = sa.Table(
    # Ids rise in order of arrival, and so do the points inside a chunk.
    "chunks",
    metadata,
    primary_key(),
    owner("series_id", "series.id"),
    # 0 for points that no attempt of this run wrote: tracked, or inherited by a fork.
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("superseded", sa.Boolean, nullable=False),
    sa.Column("points", sa.Integer, nullable=False),
    sa.Column("first_step", sa.BigInteger, nullable=False),
    sa.Column("last_step", sa.BigInteger, nullable=False),
    sa.Column("low", sa.Double),
    sa.Column("high", sa.Double),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.Index(
        "ix_chunks_in_order", "series_id", "superseded", "id", "attempt", "first_step", "last_step"
    ),
)

outlines = sa.Table(
    # Each stands for the chunks of the curve with ids from `first_chunk` to `last_chunk`.
    "outlines",
    metadata,
    primary_key(),
    owner("series_id", "series.id"),
    # 1 is made of chunks, and each higher level of outlines of the level below.
    sa.Column("level", sa.Integer, nullable=False),
    # Not a foreign key: it is younger than its parts, and a backup copies rows oldest first.
    sa.Column("parent", Id),
    sa.Column("first_chunk", Id, nullable=False),
    sa.Column("last_chunk", Id, nullable=False),
    # These seven are of all the points that it stands for.
    sa.Column("points", sa.BigInteger, nullable=False),
    sa.Column("first_attempt", sa.Integer, nullable=False),
    sa.Column("last_attempt", sa.Integer, nullable=False),
    sa.Column("first_step", sa.BigInteger, nullable=False),
    sa.Column("last_step", sa.BigInteger, nullable=False),
    sa.Column("first_time", sa.BigInteger, nullable=False),
    sa.Column("last_time", sa.BigInteger, nullable=False),
    # Milliseconds between two neighbours in `data`. Null if time goes back as the steps go on.
    sa.Column("longest_gap", sa.BigInteger),
    # Some of those points, in step order, encoded as a chunk's are.
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.Index(None, "series_id", "parent", "last_chunk"),
)

pending_batches = sa.Table(
    "pending_batches",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("points", sa.Integer, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.Index(None, "run_id", "points"),
)

batch_ids = sa.Table(
    "batch_ids",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("batch_id", Text, nullable=False),
    sa.Column("created_at", Seconds, nullable=False, index=True),
    sa.UniqueConstraint("run_id", "batch_id"),
)

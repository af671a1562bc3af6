"""A summary row per series, its points in chunks, and the batches not yet sealed into chunks."""

import sqlalchemy as sa

from towerwatch_server.db.schema import Seconds, Text, metadata, owner, primary_key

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

OUTLINE = (
    "attempt",
    "points",
    "non_finite",
    "first_step",
    "last_step",
    "low",
    "low_step",
    "low_time",
    "high",
    "high_step",
    "high_time",
)
"""What the index holds of each chunk: enough to draw a zoomed-out chart without opening it."""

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
    sa.Column("non_finite", sa.Integer, nullable=False),
    sa.Column("first_step", sa.BigInteger, nullable=False),
    sa.Column("last_step", sa.BigInteger, nullable=False),
    sa.Column("low", sa.Double),
    sa.Column("low_step", sa.BigInteger),
    sa.Column("low_time", sa.BigInteger),
    sa.Column("high", sa.Double),
    sa.Column("high_step", sa.BigInteger),
    sa.Column("high_time", sa.BigInteger),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.Index("ix_chunks_outline", "series_id", "superseded", "id", *OUTLINE),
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

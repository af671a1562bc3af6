"""A run's events, numbered by the run's revision."""

import sqlalchemy as sa

from towerwatch_server.db.schema import Seconds, Text, metadata, owner, primary_key

events = sa.Table(
    "events",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("name", Text, nullable=False),
    sa.Column("data", Text, nullable=False),
    sa.Column("created_at", Seconds, nullable=False),
    # Null for state changes, which are history. The rest only repeat what is stored elsewhere.
    sa.Column("expires_at", Seconds, index=True),
    sa.UniqueConstraint("run_id", "revision"),
)

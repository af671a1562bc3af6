"""A run's log, as pieces of UTF-8 that only ever get added."""

import sqlalchemy as sa

from towerwatch_server.db.schema import metadata, owner, primary_key

log_pieces = sa.Table(
    "log_pieces",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("end_offset", sa.BigInteger, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("run_id", "end_offset"),
)

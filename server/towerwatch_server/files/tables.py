"""A run's files. A name is only ever a key: the blob's place is the server's choice."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Seconds, Text, metadata, owner, primary_key

run_files = sa.Table(
    "run_files",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("name", Text, nullable=False),
    blob_reference("blob_id"),
    sa.Column("created_at", Seconds, nullable=False),
    sa.UniqueConstraint("run_id", "name"),
)

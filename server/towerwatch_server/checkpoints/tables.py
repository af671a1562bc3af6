"""A run's checkpoints. A fork has rows of its own, which share their blobs with the parent's."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Json, Seconds, Text, metadata, owner, primary_key

checkpoints = sa.Table(
    "checkpoints",
    metadata,
    primary_key(),
    sa.Column("uid", Text, nullable=False, unique=True),
    owner("run_id", "runs.id"),
    sa.Column("step", sa.BigInteger, nullable=False),
    sa.Column("epoch", sa.Integer, nullable=False),
    sa.Column("position", Json, nullable=False),
    sa.Column("environment", Json, nullable=False),
    blob_reference("state_blob_id"),
    blob_reference("model_blob_id", nullable=True),
    blob_reference("masks_blob_id", nullable=True),
    sa.Column("metrics", Json, nullable=False),
    sa.Column("card", Json),
    sa.Column("pinned", sa.Boolean, nullable=False, default=False),
    sa.Column("created_at", Seconds, nullable=False),
    sa.UniqueConstraint("run_id", "step"),
    sa.CheckConstraint("(model_blob_id IS NULL) = (card IS NULL)", name="model_with_card"),
)

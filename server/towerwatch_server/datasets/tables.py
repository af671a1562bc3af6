"""A row per version of a data set. A deleted one stays, so its number is never given again."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Json, Seconds, Text, metadata, one_of, owner, primary_key

datasets = sa.Table(
    "datasets",
    metadata,
    primary_key(),
    sa.Column("name", Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("state", Text, nullable=False),
    sa.Column("progress", sa.Double, nullable=False, default=0.0),
    sa.Column("error", Text),
    sa.Column("filename", Text, nullable=False),
    sa.Column("options", Json, nullable=False),
    blob_reference("upload_blob_id", nullable=True),
    blob_reference("index_blob_id", nullable=True),
    sa.Column("facts", Json),
    sa.Column("size_bytes", sa.BigInteger, nullable=False, default=0),
    sa.Column("created_at", Seconds, nullable=False),
    sa.UniqueConstraint("name", "version"),
    one_of("state", ("importing", "ready", "failed", "deleted")),
)

shards = sa.Table(
    "shards",
    metadata,
    owner("dataset_id", "datasets.id", primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    blob_reference("blob_id"),
)

problems = sa.Table(
    "dataset_problems",
    metadata,
    primary_key(),
    owner("dataset_id", "datasets.id"),
    sa.Column("file", Text, nullable=False),
    sa.Column("kind", Text, nullable=False),
    sa.Column("message", Text, nullable=False),
    sa.Index(None, "dataset_id", "id"),
)

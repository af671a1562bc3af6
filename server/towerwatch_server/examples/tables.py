"""A row for each epoch and split whose examples were recorded."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Json, Text, metadata, one_of, owner, primary_key

example_tables = sa.Table(
    "example_tables",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("split", Text, nullable=False),
    sa.Column("epoch", sa.Integer, nullable=False),
    sa.Column("step", sa.BigInteger, nullable=False),
    blob_reference("table_blob_id"),
    # The data set's, for the names and labels. With it the record outlives the data set.
    blob_reference("index_blob_id"),
    sa.Column("class_losses", Json),
    sa.Column("margins", Json),
    sa.UniqueConstraint("run_id", "split", "epoch"),
    one_of("split", ("train", "validation")),
)

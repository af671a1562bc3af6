"""What a prediction was asked for, and the files that hold its items."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Text, metadata, owner

predictions = sa.Table(
    "predictions",
    metadata,
    owner("id", "inferences.id", primary_key=True),
    sa.Column("filename", Text, nullable=False),
    # Null once the prediction has ended.
    blob_reference("upload_blob_id", nullable=True),
    sa.Column("top", sa.Integer, nullable=False),
    sa.Column("embedding", sa.Boolean, nullable=False),
    sa.Column("item_count", sa.BigInteger, nullable=False, default=0),
    sa.Column("error_count", sa.BigInteger, nullable=False, default=0),
)

segments = sa.Table(
    # The items from `start` up to, and not including, `stop`.
    "prediction_segments",
    metadata,
    owner("prediction_id", "predictions.id", primary_key=True),
    sa.Column("start", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("stop", sa.BigInteger, nullable=False),
    blob_reference("items_blob_id"),
    blob_reference("csv_blob_id"),
    # A segmenter's segment is one item, which has a mask unless it has an error.
    blob_reference("mask_blob_id", nullable=True),
)

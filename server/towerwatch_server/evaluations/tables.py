"""What an evaluation scores, and its results."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Id, Json, Text, metadata, owner

evaluations = sa.Table(
    "evaluations",
    metadata,
    owner("id", "inferences.id", primary_key=True),
    sa.Column("dataset_id", Id, sa.ForeignKey("datasets.id"), nullable=False, index=True),
    sa.Column("split", Text, nullable=False),
    sa.Column("metrics", Json),
    sa.Column("confusion", sa.LargeBinary),
    blob_reference("examples_blob_id", nullable=True),
    blob_reference("masks_blob_id", nullable=True),
)

"""A row for each run that has an `init`."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Json, Text, metadata, owner

warm_starts = sa.Table(
    "warm_starts",
    metadata,
    owner("run_id", "runs.id", primary_key=True),
    # Null for the hub, which the worker reads. It outlives the upload or the run that it came from.
    blob_reference("blob_id", nullable=True),
    sa.Column("origin", Text),
    sa.Column("checkpoint_uid", Text, index=True),
    sa.Column("classes", Json),
    sa.Column("report", Json),
)

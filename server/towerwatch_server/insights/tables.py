"""Each epoch's scores, each run's tensors, and their statistics and histograms."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import Json, metadata, owner, primary_key

epochs = sa.Table(
    "epochs",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("step", sa.BigInteger, nullable=False),
    sa.Column("epoch", sa.Integer, nullable=False),
    sa.Column("metrics", Json, nullable=False),
    sa.Column("confusion", sa.LargeBinary, nullable=False),
    # A tracked run's. A queued run has those of its data set.
    sa.Column("classes", Json),
    # A segmenter's. The masks are far larger, so they are the checkpoint's, and go with it.
    blob_reference("cases_blob_id", nullable=True),
    sa.UniqueConstraint("run_id", "step"),
)

layouts = sa.Table(
    "layouts",
    metadata,
    owner("run_id", "runs.id", primary_key=True),
    sa.Column("layers", Json, nullable=False),
    sa.Column("variables", Json, nullable=False),
)

log_points = sa.Table(
    "log_points",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("step", sa.BigInteger, nullable=False),
    # A format version byte, then little-endian float32: each statistic of each tensor in turn.
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("run_id", "step"),
)

histograms = sa.Table(
    "histograms",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("step", sa.BigInteger, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("run_id", "step"),
)

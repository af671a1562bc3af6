"""A row for each prediction and each evaluation. Its job's row is its lock."""

from typing import get_args

import sqlalchemy as sa

from towerwatch.wire.inferences import InferenceKind
from towerwatch_server.db.schema import Seconds, Text, metadata, one_of, owner, primary_key

inferences = sa.Table(
    "inferences",
    metadata,
    primary_key(),
    sa.Column("uid", Text, nullable=False, unique=True),
    sa.Column("kind", Text, nullable=False),
    owner("run_id", "runs.id"),
    # Not a foreign key: the results outlive a checkpoint that someone deletes.
    sa.Column("checkpoint_uid", Text, nullable=False, index=True),
    sa.Column("step", sa.BigInteger, nullable=False),
    sa.Column("epoch", sa.Integer, nullable=False),
    sa.Column("tta", Text, nullable=False),
    sa.Column("submitter", Text),
    sa.Column("state", Text, nullable=False),
    sa.Column("state_reason", Text),
    sa.Column("progress", sa.Double, nullable=False, default=0.0),
    sa.Column("created_at", Seconds, nullable=False),
    sa.Column("started_at", Seconds),
    sa.Column("ended_at", Seconds),
    sa.Index(None, "run_id", "id"),
    one_of("kind", get_args(InferenceKind)),
    one_of("state", ("queued", "running", "succeeded", "failed", "cancelled")),
    sqlite_autoincrement=True,
)

UNFINISHED = inferences.c.ended_at.is_(None)

"""A row for each time that a finding was raised. Of each kind, people see the latest."""

import sqlalchemy as sa

from towerwatch.wire.findings import SEVERITIES
from towerwatch_server.db.schema import Json, Text, metadata, one_of, owner, primary_key

findings = sa.Table(
    "findings",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("kind", Text, nullable=False),
    sa.Column("severity", Text, nullable=False),
    sa.Column("step", sa.BigInteger, nullable=False),
    # The only column that ever changes, so that a resume can put all back as it was at a step.
    sa.Column("cleared_step", sa.BigInteger),
    sa.Column("details", Json, nullable=False),
    sa.Column("changes", Json),
    # The changes are for the newest checkpoint up to this step. With none, for the start.
    sa.Column("healthy_step", sa.BigInteger),
    sa.Index(None, "run_id", "id"),
    one_of("severity", SEVERITIES),
)

"""Only what MLflow records and the rest of the server has no place for."""

import sqlalchemy as sa

from towerwatch_server.blobs.tables import blob_reference
from towerwatch_server.db.schema import (
    Id,
    Json,
    Seconds,
    Text,
    metadata,
    one_of,
    owner,
    primary_key,
)

project_tags = sa.Table(
    "project_tags",
    metadata,
    owner("project_id", "projects.id", primary_key=True),
    sa.Column("key", Text, primary_key=True),
    sa.Column("text", Text, nullable=False),
)

run_inputs = sa.Table(
    "run_inputs",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("name", Text, nullable=False),
    sa.Column("digest", Text, nullable=False),
    sa.Column("context", Text),
    sa.Column("description", Json, nullable=False),
    sa.UniqueConstraint("run_id", "name", "digest"),
)

run_models = sa.Table(
    "run_models",
    metadata,
    primary_key(),
    owner("run_id", "runs.id"),
    sa.Column("role", Text, nullable=False),
    # Not a foreign key: what a run used or made stays true once the model is gone.
    sa.Column("model_uid", Text, nullable=False),
    sa.Column("step", sa.BigInteger, nullable=False),
    one_of("role", ("input", "output")),
    sa.UniqueConstraint("run_id", "role", "model_uid", "step"),
)

logged_models = sa.Table(
    "logged_models",
    metadata,
    primary_key(),
    sa.Column("uid", Text, nullable=False, unique=True),
    sa.Column("project_id", Id, sa.ForeignKey("projects.id"), nullable=False, index=True),
    sa.Column("run_id", Id, sa.ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    sa.Column("name", Text, nullable=False),
    sa.Column("model_type", Text),
    sa.Column("status", Text, nullable=False),
    sa.Column("artifact_uri", Text, nullable=False),
    sa.Column("created_at", Seconds, nullable=False),
    sa.Column("updated_at", Seconds, nullable=False),
    sa.Column("deleted_at", Seconds),
)

model_params, model_tags = (
    sa.Table(
        name,
        metadata,
        owner("model_id", "logged_models.id", primary_key=True),
        sa.Column("key", Text, primary_key=True),
        sa.Column("text", Text, nullable=False),
    )
    for name in ("model_params", "model_tags")
)

model_points = sa.Table(
    # The points of runs' series that name a model. A chunk has no room to say so.
    "model_points",
    metadata,
    primary_key(),
    owner("model_id", "logged_models.id"),
    owner("run_id", "runs.id"),
    sa.Column("key", Text, nullable=False),
    sa.Column("step", sa.BigInteger, nullable=False),
    sa.Column("timestamp", sa.BigInteger, nullable=False),
    sa.Column("value", sa.Double),  # null stands for NaN
    sa.Column("dataset_name", Text),
    sa.Column("dataset_digest", Text),
    sa.Index(None, "model_id", "key", "step"),
    sa.Index(None, "run_id"),
)

model_files = sa.Table(
    "model_files",
    metadata,
    primary_key(),
    owner("model_id", "logged_models.id"),
    sa.Column("name", Text, nullable=False),
    blob_reference("blob_id"),
    sa.Column("created_at", Seconds, nullable=False),
    sa.UniqueConstraint("model_id", "name"),
)

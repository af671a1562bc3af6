"""Projects, runs, and the params and tags that runs are found by."""

from typing import get_args

import sqlalchemy as sa

from towerwatch.wire.runs import RunKind, RunState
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

SHORT = 100
"""Longer texts are not indexed: with its key, one must fit a PostgreSQL index entry."""
IS_SHORT = f"length(text) <= {SHORT}"


def _index(name: str, *columns: str, where: str) -> sa.Index:
    return sa.Index(name, *columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


projects = sa.Table(
    "projects",
    metadata,
    primary_key(),
    sa.Column("name", Text, nullable=False, unique=True),
    sa.Column("created_at", Seconds, nullable=False),
    sa.Column("updated_at", Seconds),
    sa.Column("deleted_at", Seconds),
    # A place of their own where MLflow's clients keep the files. The server never goes there.
    sa.Column("artifact_uri", Text),
)

runs = sa.Table(
    "runs",
    metadata,
    primary_key(),
    sa.Column("uid", Text, nullable=False, unique=True),
    sa.Column("kind", Text, nullable=False),
    sa.Column("project_id", Id, sa.ForeignKey(projects.c.id), nullable=False, index=True),
    sa.Column("name", Text, nullable=False),
    sa.Column("group_name", Text),
    sa.Column("submitter", Text),
    sa.Column("priority", sa.Integer, nullable=False),
    sa.Column("preemptible", sa.Boolean, nullable=False),
    sa.Column("state", Text, nullable=False, index=True),
    sa.Column("state_reason", Text),
    sa.Column("step", sa.BigInteger, nullable=False, default=0),
    sa.Column("epoch", sa.Integer),
    sa.Column("total_steps", sa.BigInteger),
    sa.Column("revision", sa.BigInteger, nullable=False, default=0),
    sa.Column("dataset_id", Id, sa.ForeignKey("datasets.id"), index=True),
    # Not foreign keys: a fork has all it needs, and outlives its parent.
    sa.Column("parent_uid", Text, index=True),
    sa.Column("parent_checkpoint", Text),
    sa.Column("parent_position", Json),
    sa.Column("created_at", Seconds, nullable=False),
    sa.Column("started_at", Seconds),
    sa.Column("ended_at", Seconds),
    sa.Column("heard_at", Seconds),
    sa.Column("silence_seconds", sa.Double),
    sa.Column("artifact_uri", Text),
    sa.Column("deleted_at", Seconds),
    sa.Column("purging", sa.Boolean, nullable=False, default=False),
    sa.Column("best", Json),
    sa.Column("spec", Json),
    # As it was written, so that a fork can tell choices from defaults that follow the length.
    sa.Column("submitted_spec", Json),
    sa.Column("notes", Text, nullable=False),
    one_of("kind", get_args(RunKind)),
    one_of("state", get_args(RunState)),
    sa.CheckConstraint("(kind = 'tracked') = (spec IS NULL)", name="queued_with_spec"),
    _index("ix_runs_listed", "created_at", "id", where="deleted_at IS NULL"),
    _index(
        "ix_runs_listed_by_project", "project_id", "created_at", "id", where="deleted_at IS NULL"
    ),
    _index("ix_runs_listed_by_state", "state", "created_at", "id", where="deleted_at IS NULL"),
    _index("ix_runs_in_trash", "deleted_at", where="deleted_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

params = sa.Table(
    "params",
    metadata,
    owner("run_id", "runs.id", primary_key=True),
    sa.Column("key", Text, primary_key=True),
    sa.Column("json", Text, nullable=False),
    # The same value as filters and sorting compare it.
    sa.Column("text", Text),
    sa.Column("number", sa.Double),
    _index("ix_params_by_text", "key", "text", "run_id", where=IS_SHORT),
    _index("ix_params_by_number", "key", "number", "run_id", where="number IS NOT NULL"),
)

tags = sa.Table(
    "tags",
    metadata,
    owner("run_id", "runs.id", primary_key=True),
    sa.Column("key", Text, primary_key=True),
    sa.Column("text", Text, nullable=False),
    _index("ix_tags_by_text", "key", "text", "run_id", where=IS_SHORT),
)

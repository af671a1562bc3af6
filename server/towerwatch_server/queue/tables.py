"""Workers, jobs and attempts. A job's row is the lock for all its attempts."""

from typing import get_args

import sqlalchemy as sa

from towerwatch.wire.protocol import StopRequest
from towerwatch.wire.runs import AttemptOutcome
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

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", Text, primary_key=True),
    sa.Column("name", Text, nullable=False),
    sa.Column("cpu_slots", sa.Integer, nullable=False),
    sa.Column("gpus", Json, nullable=False),
    sa.Column("data_roots", Json, nullable=False),
    sa.Column("models", Json, nullable=False),
    sa.Column("peer_address", Text),
    sa.Column("unavailable", Text),
    # Those of its newest claim.
    sa.Column("process", Text, nullable=False),
    sa.Column("claim_number", sa.BigInteger, nullable=False),
    sa.Column("last_seen_at", Seconds, nullable=False),
    sa.Column("online_until", Seconds, nullable=False),
)

jobs = sa.Table(
    "jobs",
    metadata,
    primary_key(),
    sa.Column("kind", Text, nullable=False),
    sa.Column("run_id", Id, sa.ForeignKey("runs.id", ondelete="CASCADE"), index=True),
    sa.Column("dataset_id", Id, sa.ForeignKey("datasets.id", ondelete="CASCADE"), index=True),
    sa.Column("inference_id", Id, sa.ForeignKey("inferences.id", ondelete="CASCADE"), unique=True),
    sa.Column("state", Text, nullable=False, index=True),
    sa.Column("device", Text, nullable=False),
    sa.Column("towers", sa.Integer, nullable=False),
    sa.Column("machines", sa.Integer, nullable=False),
    # What an import reads from its worker's data roots.
    sa.Column("path", Text),
    # The plug-in model that its worker must have.
    sa.Column("plugin", Text),
    sa.Column("stop_request", Text),
    # Others were preempted for it, so it goes first within its priority.
    sa.Column("promised", sa.Boolean, nullable=False, default=False),
    # Attempts in a row that died without a new checkpoint.
    sa.Column("failures", sa.Integer, nullable=False, default=0),
    sa.Column("created_at", Seconds, nullable=False),
    one_of("state", ("queued", "running", "idle")),
    one_of("stop_request", get_args(StopRequest)),
    sqlite_autoincrement=True,
)

attempts = sa.Table(
    "attempts",
    metadata,
    primary_key(),
    owner("job_id", "jobs.id"),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("token_sha256", Text, nullable=False),
    sa.Column("worker_id", Text, nullable=False),
    sa.Column("worker_name", Text, nullable=False),
    sa.Column("gpus", Json, nullable=False),
    # The larger jobs that were waiting ahead of it when it filled a gap.
    sa.Column("passed_jobs", Json, nullable=False),
    # Where its partners reach its worker.
    sa.Column("peer", Json),
    # One of its workers is shutting down.
    sa.Column("stopping", sa.Boolean, nullable=False, default=False),
    sa.Column("start_step", sa.BigInteger, nullable=False, default=0),
    sa.Column("made_progress", sa.Boolean, nullable=False, default=False),
    sa.Column("sequence", sa.BigInteger, nullable=False, default=0),
    sa.Column("log_offset", sa.BigInteger, nullable=False, default=0),
    sa.Column("environment", Json),
    sa.Column("inexact_reasons", Json),
    sa.Column("started_at", Seconds, nullable=False),
    sa.Column("expires_at", Seconds, nullable=False),
    sa.Column("ended_at", Seconds),
    sa.Column("outcome", Text),
    sa.Column("reason", Text),
    sa.UniqueConstraint("job_id", "number"),
    sa.Index(
        "ix_attempts_one_open_per_job",
        "job_id",
        unique=True,
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    ),
    one_of("outcome", get_args(AttemptOutcome)),
    sa.CheckConstraint("(ended_at IS NULL) = (outcome IS NULL)", name="ended_with_outcome"),
    sqlite_autoincrement=True,
)

attempt_partners = sa.Table(
    # The other machines of an attempt on several. Each has a token and a lease of its own.
    "attempt_partners",
    metadata,
    primary_key(),
    owner("attempt_id", "attempts.id"),
    sa.Column("rank", sa.Integer, nullable=False),
    sa.Column("worker_id", Text, nullable=False, index=True),
    sa.Column("worker_name", Text, nullable=False),
    sa.Column("gpus", Json, nullable=False),
    sa.Column("passed_jobs", Json, nullable=False),
    # The job waits here for the worker's next claim, and then makes way for the token.
    sa.Column("job", Json),
    sa.Column("token_sha256", Text),
    sa.Column("peer", Json),
    sa.Column("expires_at", Seconds, nullable=False),
    # Set if it left before the attempt ended.
    sa.Column("outcome", Text),
    sa.Column("reason", Text),
    sa.UniqueConstraint("attempt_id", "rank"),
    one_of("outcome", get_args(AttemptOutcome)),
)

attempt_blobs = sa.Table(
    # What an open attempt has uploaded, kept for the reports that will refer to it.
    "attempt_blobs",
    metadata,
    owner("attempt_id", "attempts.id", primary_key=True),
    sa.Column("sha256", Text, primary_key=True),
    blob_reference("blob_id"),
)

attempt_inputs = sa.Table(
    # What an open attempt may fetch.
    "attempt_inputs",
    metadata,
    owner("attempt_id", "attempts.id", primary_key=True),
    sa.Column("sha256", Text, primary_key=True),
)

rescue_passes = sa.Table(
    # One row: when any server last looked for expired leases.
    "rescue_passes",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("at", Seconds, nullable=False),
)

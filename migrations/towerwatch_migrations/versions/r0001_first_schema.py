"""The first schema."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "blobs",
        sa.Column("id", Id, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("state", Text, nullable=False),
        sa.Column("sha256", Text),
        sa.Column("size", sa.BigInteger()),
        sa.Column("unused_since", sa.Double()),
        sa.CheckConstraint("state IN ('writing', 'stored', 'doomed')", name=op.f("ck_blobs_state")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_blobs")),
        sa.UniqueConstraint("key", name=op.f("uq_blobs_key")),
    )
    op.create_index(op.f("ix_blobs_sha256"), "blobs", ["sha256"])
    op.create_table(
        "blob_store",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("label", Text, nullable=False),
        sa.Column("moves", sa.Integer(), nullable=False),
        sa.Column("place", Text),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_blob_store")),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("id", Text, nullable=False),
        sa.Column("request_sha256", Text, nullable=False),
        sa.Column("result", Text),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_idempotency_keys")),
    )
    op.create_index(op.f("ix_idempotency_keys_created_at"), "idempotency_keys", ["created_at"])
    projects = op.create_table(
        "projects",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double()),
        sa.Column("deleted_at", sa.Double()),
        sa.Column("artifact_uri", Text),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_projects")),
        sa.UniqueConstraint("name", name=op.f("uq_projects_name")),
    )
    # MLflow's clients count on an experiment 0.
    op.bulk_insert(projects, [{"id": 0, "name": "default", "created_at": time.time()}])
    op.create_table(
        "rescue_passes",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rescue_passes")),
    )
    op.create_table(
        "workers",
        sa.Column("id", Text, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("cpu_slots", sa.Integer(), nullable=False),
        sa.Column("gpus", sa.JSON(), nullable=False),
        sa.Column("data_roots", sa.JSON(), nullable=False),
        sa.Column("models", sa.JSON(), nullable=False),
        sa.Column("peer_address", Text),
        sa.Column("unavailable", Text),
        sa.Column("process", Text, nullable=False),
        sa.Column("claim_number", sa.BigInteger(), nullable=False),
        sa.Column("last_seen_at", sa.Double(), nullable=False),
        sa.Column("online_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workers")),
    )
    op.create_table(
        "datasets",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("state", Text, nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("error", Text),
        sa.Column("filename", Text, nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("upload_blob_id", Id),
        sa.Column("index_blob_id", Id),
        sa.Column("facts", sa.JSON()),
        sa.Column("size_bytes", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.CheckConstraint(
            "state IN ('importing', 'ready', 'failed', 'deleted')", name=op.f("ck_datasets_state")
        ),
        sa.ForeignKeyConstraint(
            ["index_blob_id"], ["blobs.id"], name=op.f("fk_datasets_index_blob_id")
        ),
        sa.ForeignKeyConstraint(
            ["upload_blob_id"], ["blobs.id"], name=op.f("fk_datasets_upload_blob_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_datasets")),
        sa.UniqueConstraint("name", "version", name=op.f("uq_datasets_name_version")),
    )
    op.create_index(op.f("ix_datasets_index_blob_id"), "datasets", ["index_blob_id"])
    op.create_index(op.f("ix_datasets_upload_blob_id"), "datasets", ["upload_blob_id"])
    op.create_table(
        "uploads",
        sa.Column("id", Text, nullable=False),
        sa.Column("filename", Text, nullable=False),
        sa.Column("blob_id", Id, nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name=op.f("fk_uploads_blob_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_uploads")),
    )
    op.create_index(op.f("ix_uploads_blob_id"), "uploads", ["blob_id"])
    op.create_index(op.f("ix_uploads_expires_at"), "uploads", ["expires_at"])
    op.create_table(
        "dataset_problems",
        sa.Column("id", Id, nullable=False),
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("file", Text, nullable=False),
        sa.Column("kind", Text, nullable=False),
        sa.Column("message", Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"],
            ["datasets.id"],
            name=op.f("fk_dataset_problems_dataset_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dataset_problems")),
    )
    op.create_index(
        op.f("ix_dataset_problems_dataset_id_id"), "dataset_problems", ["dataset_id", "id"]
    )
    op.create_table(
        "runs",
        sa.Column("id", Id, nullable=False),
        sa.Column("uid", Text, nullable=False),
        sa.Column("kind", Text, nullable=False),
        sa.Column("project_id", Id, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("group_name", Text),
        sa.Column("submitter", Text),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("preemptible", sa.Boolean(), nullable=False),
        sa.Column("state", Text, nullable=False),
        sa.Column("state_reason", Text),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("epoch", sa.Integer()),
        sa.Column("total_steps", sa.BigInteger()),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("dataset_id", Id),
        sa.Column("parent_uid", Text),
        sa.Column("parent_checkpoint", Text),
        sa.Column("parent_position", sa.JSON()),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Double()),
        sa.Column("ended_at", sa.Double()),
        sa.Column("heard_at", sa.Double()),
        sa.Column("silence_seconds", sa.Double()),
        sa.Column("artifact_uri", Text),
        sa.Column("deleted_at", sa.Double()),
        sa.Column("purging", sa.Boolean(), nullable=False),
        sa.Column("best", sa.JSON()),
        sa.Column("spec", sa.JSON()),
        sa.Column("submitted_spec", sa.JSON()),
        sa.Column("notes", Text, nullable=False),
        sa.CheckConstraint(
            "(kind = 'tracked') = (spec IS NULL)", name=op.f("ck_runs_queued_with_spec")
        ),
        sa.CheckConstraint("kind IN ('queued', 'tracked')", name=op.f("ck_runs_kind")),
        sa.CheckConstraint(
            "state IN ('queued', 'running', 'paused', 'succeeded', 'failed', 'cancelled', 'lost')",
            name=op.f("ck_runs_state"),
        ),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name=op.f("fk_runs_dataset_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_runs_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
        sa.UniqueConstraint("uid", name=op.f("uq_runs_uid")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_runs_dataset_id"), "runs", ["dataset_id"])
    op.create_index(
        "ix_runs_in_trash",
        "runs",
        ["deleted_at"],
        sqlite_where=sa.text("deleted_at IS NOT NULL"),
        postgresql_where=sa.text("deleted_at IS NOT NULL"),
    )
    op.create_index(
        "ix_runs_listed",
        "runs",
        ["created_at", "id"],
        sqlite_where=sa.text("deleted_at IS NULL"),
        postgresql_where=sa.text("deleted_at IS NULL"),
    )
    op.create_index(
        "ix_runs_listed_by_project",
        "runs",
        ["project_id", "created_at", "id"],
        sqlite_where=sa.text("deleted_at IS NULL"),
        postgresql_where=sa.text("deleted_at IS NULL"),
    )
    op.create_index(
        "ix_runs_listed_by_state",
        "runs",
        ["state", "created_at", "id"],
        sqlite_where=sa.text("deleted_at IS NULL"),
        postgresql_where=sa.text("deleted_at IS NULL"),
    )
    op.create_index(op.f("ix_runs_parent_uid"), "runs", ["parent_uid"])
    op.create_index(op.f("ix_runs_project_id"), "runs", ["project_id"])
    op.create_index(op.f("ix_runs_state"), "runs", ["state"])
    op.create_table(
        "shards",
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("blob_id", Id, nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name=op.f("fk_shards_blob_id")),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_shards_dataset_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dataset_id", "number", name=op.f("pk_shards")),
    )
    op.create_index(op.f("ix_shards_blob_id"), "shards", ["blob_id"])
    op.create_table(
        "batch_ids",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("batch_id", Text, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_batch_ids_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_batch_ids")),
        sa.UniqueConstraint("run_id", "batch_id", name=op.f("uq_batch_ids_run_id_batch_id")),
    )
    op.create_index(op.f("ix_batch_ids_created_at"), "batch_ids", ["created_at"])
    op.create_table(
        "checkpoints",
        sa.Column("id", Id, nullable=False),
        sa.Column("uid", Text, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("position", sa.JSON(), nullable=False),
        sa.Column("environment", sa.JSON(), nullable=False),
        sa.Column("state_blob_id", Id, nullable=False),
        sa.Column("model_blob_id", Id),
        sa.Column("masks_blob_id", Id),
        sa.Column("metrics", sa.JSON(), nullable=False),
        sa.Column("card", sa.JSON()),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.CheckConstraint(
            "(model_blob_id IS NULL) = (card IS NULL)", name=op.f("ck_checkpoints_model_with_card")
        ),
        sa.ForeignKeyConstraint(
            ["model_blob_id"], ["blobs.id"], name=op.f("fk_checkpoints_model_blob_id")
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_checkpoints_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["state_blob_id"], ["blobs.id"], name=op.f("fk_checkpoints_state_blob_id")
        ),
        sa.ForeignKeyConstraint(
            ["masks_blob_id"], ["blobs.id"], name=op.f("fk_checkpoints_masks_blob_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_checkpoints")),
        sa.UniqueConstraint("run_id", "step", name=op.f("uq_checkpoints_run_id_step")),
        sa.UniqueConstraint("uid", name=op.f("uq_checkpoints_uid")),
    )
    op.create_index(op.f("ix_checkpoints_model_blob_id"), "checkpoints", ["model_blob_id"])
    op.create_index(op.f("ix_checkpoints_state_blob_id"), "checkpoints", ["state_blob_id"])
    op.create_index(op.f("ix_checkpoints_masks_blob_id"), "checkpoints", ["masks_blob_id"])
    op.create_table(
        "epochs",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("metrics", sa.JSON(), nullable=False),
        sa.Column("confusion", sa.LargeBinary(), nullable=False),
        sa.Column("classes", sa.JSON()),
        sa.Column("cases_blob_id", Id),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_epochs_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["cases_blob_id"], ["blobs.id"], name=op.f("fk_epochs_cases_blob_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_epochs")),
        sa.UniqueConstraint("run_id", "step", name=op.f("uq_epochs_run_id_step")),
    )
    op.create_index(op.f("ix_epochs_cases_blob_id"), "epochs", ["cases_blob_id"])
    op.create_table(
        "events",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("data", Text, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double()),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_events_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_events")),
        sa.UniqueConstraint("run_id", "revision", name=op.f("uq_events_run_id_revision")),
    )
    op.create_index(op.f("ix_events_expires_at"), "events", ["expires_at"])
    op.create_table(
        "inferences",
        sa.Column("id", Id, nullable=False),
        sa.Column("uid", Text, nullable=False),
        sa.Column("kind", Text, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("checkpoint_uid", Text, nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("tta", Text, nullable=False),
        sa.Column("submitter", Text),
        sa.Column("state", Text, nullable=False),
        sa.Column("state_reason", Text),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Double()),
        sa.Column("ended_at", sa.Double()),
        sa.CheckConstraint("kind IN ('predict', 'evaluate')", name=op.f("ck_inferences_kind")),
        sa.CheckConstraint(
            "state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')",
            name=op.f("ck_inferences_state"),
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_inferences_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_inferences")),
        sa.UniqueConstraint("uid", name=op.f("uq_inferences_uid")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_inferences_checkpoint_uid"), "inferences", ["checkpoint_uid"])
    op.create_index(op.f("ix_inferences_run_id_id"), "inferences", ["run_id", "id"])
    op.create_table(
        "predictions",
        sa.Column("id", Id, nullable=False),
        sa.Column("filename", Text, nullable=False),
        sa.Column("upload_blob_id", Id),
        sa.Column("top", sa.Integer(), nullable=False),
        sa.Column("embedding", sa.Boolean(), nullable=False),
        sa.Column("item_count", sa.BigInteger(), nullable=False),
        sa.Column("error_count", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["id"], ["inferences.id"], name=op.f("fk_predictions_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["upload_blob_id"], ["blobs.id"], name=op.f("fk_predictions_upload_blob_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_predictions")),
    )
    op.create_index(op.f("ix_predictions_upload_blob_id"), "predictions", ["upload_blob_id"])
    op.create_table(
        "prediction_segments",
        sa.Column("prediction_id", Id, nullable=False),
        sa.Column("start", sa.BigInteger(), nullable=False),
        sa.Column("stop", sa.BigInteger(), nullable=False),
        sa.Column("items_blob_id", Id, nullable=False),
        sa.Column("csv_blob_id", Id, nullable=False),
        sa.Column("mask_blob_id", Id),
        sa.ForeignKeyConstraint(
            ["prediction_id"],
            ["predictions.id"],
            name=op.f("fk_prediction_segments_prediction_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["items_blob_id"], ["blobs.id"], name=op.f("fk_prediction_segments_items_blob_id")
        ),
        sa.ForeignKeyConstraint(
            ["csv_blob_id"], ["blobs.id"], name=op.f("fk_prediction_segments_csv_blob_id")
        ),
        sa.ForeignKeyConstraint(
            ["mask_blob_id"], ["blobs.id"], name=op.f("fk_prediction_segments_mask_blob_id")
        ),
        sa.PrimaryKeyConstraint("prediction_id", "start", name=op.f("pk_prediction_segments")),
    )
    op.create_index(
        op.f("ix_prediction_segments_csv_blob_id"), "prediction_segments", ["csv_blob_id"]
    )
    op.create_index(
        op.f("ix_prediction_segments_items_blob_id"), "prediction_segments", ["items_blob_id"]
    )
    op.create_index(
        op.f("ix_prediction_segments_mask_blob_id"), "prediction_segments", ["mask_blob_id"]
    )
    op.create_table(
        "evaluations",
        sa.Column("id", Id, nullable=False),
        sa.Column("dataset_id", Id, nullable=False),
        sa.Column("split", Text, nullable=False),
        sa.Column("metrics", sa.JSON()),
        sa.Column("confusion", sa.LargeBinary()),
        sa.Column("examples_blob_id", Id),
        sa.Column("masks_blob_id", Id),
        sa.ForeignKeyConstraint(
            ["id"], ["inferences.id"], name=op.f("fk_evaluations_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_evaluations_dataset_id")
        ),
        sa.ForeignKeyConstraint(
            ["examples_blob_id"], ["blobs.id"], name=op.f("fk_evaluations_examples_blob_id")
        ),
        sa.ForeignKeyConstraint(
            ["masks_blob_id"], ["blobs.id"], name=op.f("fk_evaluations_masks_blob_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_evaluations")),
    )
    op.create_index(op.f("ix_evaluations_dataset_id"), "evaluations", ["dataset_id"])
    op.create_index(op.f("ix_evaluations_examples_blob_id"), "evaluations", ["examples_blob_id"])
    op.create_index(op.f("ix_evaluations_masks_blob_id"), "evaluations", ["masks_blob_id"])
    op.create_table(
        "jobs",
        sa.Column("id", Id, nullable=False),
        sa.Column("kind", Text, nullable=False),
        sa.Column("run_id", Id),
        sa.Column("dataset_id", Id),
        sa.Column("inference_id", Id),
        sa.Column("state", Text, nullable=False),
        sa.Column("device", Text, nullable=False),
        sa.Column("towers", sa.Integer(), nullable=False),
        sa.Column("machines", sa.Integer(), nullable=False),
        sa.Column("path", Text),
        sa.Column("plugin", Text),
        sa.Column("stop_request", Text),
        sa.Column("promised", sa.Boolean(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.CheckConstraint("state IN ('queued', 'running', 'idle')", name=op.f("ck_jobs_state")),
        sa.CheckConstraint(
            "stop_request IN ('cancel', 'pause', 'preempt')", name=op.f("ck_jobs_stop_request")
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_jobs_dataset_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_jobs_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["inference_id"],
            ["inferences.id"],
            name=op.f("fk_jobs_inference_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
        sa.UniqueConstraint("inference_id", name=op.f("uq_jobs_inference_id")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_jobs_dataset_id"), "jobs", ["dataset_id"])
    op.create_index(op.f("ix_jobs_run_id"), "jobs", ["run_id"])
    op.create_index(op.f("ix_jobs_state"), "jobs", ["state"])
    op.create_table(
        "layouts",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("layers", sa.JSON(), nullable=False),
        sa.Column("variables", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_layouts_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_layouts")),
    )
    op.create_table(
        "log_pieces",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("end_offset", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_log_pieces_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_log_pieces")),
        sa.UniqueConstraint("run_id", "end_offset", name=op.f("uq_log_pieces_run_id_end_offset")),
    )
    op.create_table(
        "example_tables",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("split", Text, nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("table_blob_id", Id, nullable=False),
        sa.Column("index_blob_id", Id, nullable=False),
        sa.Column("class_losses", sa.JSON()),
        sa.Column("margins", sa.JSON()),
        sa.CheckConstraint(
            "split IN ('train', 'validation')", name=op.f("ck_example_tables_split")
        ),
        sa.ForeignKeyConstraint(
            ["index_blob_id"], ["blobs.id"], name=op.f("fk_example_tables_index_blob_id")
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_example_tables_run_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["table_blob_id"], ["blobs.id"], name=op.f("fk_example_tables_table_blob_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_example_tables")),
        sa.UniqueConstraint(
            "run_id", "split", "epoch", name=op.f("uq_example_tables_run_id_split_epoch")
        ),
    )
    op.create_index(op.f("ix_example_tables_index_blob_id"), "example_tables", ["index_blob_id"])
    op.create_index(op.f("ix_example_tables_table_blob_id"), "example_tables", ["table_blob_id"])
    op.create_table(
        "findings",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("kind", Text, nullable=False),
        sa.Column("severity", Text, nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("cleared_step", sa.BigInteger()),
        sa.Column("details", sa.JSON(), nullable=False),
        sa.Column("changes", sa.JSON()),
        sa.Column("healthy_step", sa.BigInteger()),
        sa.CheckConstraint(
            "severity IN ('info', 'warning', 'error')", name=op.f("ck_findings_severity")
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_findings_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_findings")),
    )
    op.create_index(op.f("ix_findings_run_id_id"), "findings", ["run_id", "id"])
    op.create_table(
        "histograms",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_histograms_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_histograms")),
        sa.UniqueConstraint("run_id", "step", name=op.f("uq_histograms_run_id_step")),
    )
    op.create_table(
        "log_points",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_log_points_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_log_points")),
        sa.UniqueConstraint("run_id", "step", name=op.f("uq_log_points_run_id_step")),
    )
    op.create_table(
        "params",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("json", Text, nullable=False),
        sa.Column("text", Text),
        sa.Column("number", sa.Double()),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_params_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "key", name=op.f("pk_params")),
    )
    op.create_index(
        "ix_params_by_number",
        "params",
        ["key", "number", "run_id"],
        sqlite_where=sa.text("number IS NOT NULL"),
        postgresql_where=sa.text("number IS NOT NULL"),
    )
    op.create_index(
        "ix_params_by_text",
        "params",
        ["key", "text", "run_id"],
        sqlite_where=sa.text("length(text) <= 100"),
        postgresql_where=sa.text("length(text) <= 100"),
    )
    op.create_table(
        "pending_batches",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("points", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_pending_batches_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pending_batches")),
    )
    op.create_index(
        op.f("ix_pending_batches_run_id_points"), "pending_batches", ["run_id", "points"]
    )
    op.create_table(
        "series",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("points", sa.BigInteger(), nullable=False),
        sa.Column("last_step", sa.BigInteger()),
        sa.Column("last_time", sa.BigInteger()),
        sa.Column("last", sa.Double()),
        sa.Column("min", sa.Double()),
        sa.Column("max", sa.Double()),
        sa.Column("best", sa.Double()),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_series_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_series")),
        sa.UniqueConstraint("run_id", "name", name=op.f("uq_series_run_id_name")),
    )
    op.create_table(
        "tags",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_tags_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "key", name=op.f("pk_tags")),
    )
    op.create_index(
        "ix_tags_by_text",
        "tags",
        ["key", "text", "run_id"],
        sqlite_where=sa.text("length(text) <= 100"),
        postgresql_where=sa.text("length(text) <= 100"),
    )
    op.create_table(
        "attempts",
        sa.Column("id", Id, nullable=False),
        sa.Column("job_id", Id, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("token_sha256", Text, nullable=False),
        sa.Column("worker_id", Text, nullable=False),
        sa.Column("worker_name", Text, nullable=False),
        sa.Column("gpus", sa.JSON(), nullable=False),
        sa.Column("passed_jobs", sa.JSON(), nullable=False),
        sa.Column("peer", sa.JSON()),
        sa.Column("stopping", sa.Boolean(), nullable=False),
        sa.Column("start_step", sa.BigInteger(), nullable=False),
        sa.Column("made_progress", sa.Boolean(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("log_offset", sa.BigInteger(), nullable=False),
        sa.Column("environment", sa.JSON()),
        sa.Column("inexact_reasons", sa.JSON()),
        sa.Column("started_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double()),
        sa.Column("outcome", Text),
        sa.Column("reason", Text),
        sa.CheckConstraint(
            "outcome IN ('succeeded', 'failed', 'crashed', 'interrupted', 'expired')",
            name=op.f("ck_attempts_outcome"),
        ),
        sa.CheckConstraint(
            "(ended_at IS NULL) = (outcome IS NULL)", name=op.f("ck_attempts_ended_with_outcome")
        ),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("fk_attempts_job_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_attempts")),
        sa.UniqueConstraint("job_id", "number", name=op.f("uq_attempts_job_id_number")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_attempts_one_open_per_job",
        "attempts",
        ["job_id"],
        unique=True,
        sqlite_where=sa.text("ended_at IS NULL"),
        postgresql_where=sa.text("ended_at IS NULL"),
    )
    op.create_table(
        "chunks",
        sa.Column("id", Id, nullable=False),
        sa.Column("series_id", Id, nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("superseded", sa.Boolean(), nullable=False),
        sa.Column("points", sa.Integer(), nullable=False),
        sa.Column("first_step", sa.BigInteger(), nullable=False),
        sa.Column("last_step", sa.BigInteger(), nullable=False),
        sa.Column("low", sa.Double()),
        sa.Column("high", sa.Double()),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["series_id"], ["series.id"], name=op.f("fk_chunks_series_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_chunks")),
    )
    op.create_index(
        "ix_chunks_in_order",
        "chunks",
        ["series_id", "superseded", "id", "attempt", "first_step", "last_step"],
    )
    op.create_table(
        "outlines",
        sa.Column("id", Id, nullable=False),
        sa.Column("series_id", Id, nullable=False),
        sa.Column("level", sa.Integer(), nullable=False),
        sa.Column("parent", Id),
        sa.Column("first_chunk", Id, nullable=False),
        sa.Column("last_chunk", Id, nullable=False),
        sa.Column("points", sa.BigInteger(), nullable=False),
        sa.Column("first_attempt", sa.Integer(), nullable=False),
        sa.Column("last_attempt", sa.Integer(), nullable=False),
        sa.Column("first_step", sa.BigInteger(), nullable=False),
        sa.Column("last_step", sa.BigInteger(), nullable=False),
        sa.Column("first_time", sa.BigInteger(), nullable=False),
        sa.Column("last_time", sa.BigInteger(), nullable=False),
        sa.Column("longest_gap", sa.BigInteger()),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["series_id"], ["series.id"], name=op.f("fk_outlines_series_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_outlines")),
    )
    op.create_index(
        op.f("ix_outlines_series_id_parent_last_chunk"),
        "outlines",
        ["series_id", "parent", "last_chunk"],
    )
    op.create_table(
        "attempt_partners",
        sa.Column("id", Id, nullable=False),
        sa.Column("attempt_id", Id, nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("worker_id", Text, nullable=False),
        sa.Column("worker_name", Text, nullable=False),
        sa.Column("gpus", sa.JSON(), nullable=False),
        sa.Column("passed_jobs", sa.JSON(), nullable=False),
        sa.Column("job", sa.JSON()),
        sa.Column("token_sha256", Text),
        sa.Column("peer", sa.JSON()),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("outcome", Text),
        sa.Column("reason", Text),
        sa.CheckConstraint(
            "outcome IN ('succeeded', 'failed', 'crashed', 'interrupted', 'expired')",
            name=op.f("ck_attempt_partners_outcome"),
        ),
        sa.ForeignKeyConstraint(
            ["attempt_id"],
            ["attempts.id"],
            name=op.f("fk_attempt_partners_attempt_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_attempt_partners")),
        sa.UniqueConstraint("attempt_id", "rank", name=op.f("uq_attempt_partners_attempt_id_rank")),
    )
    op.create_index(op.f("ix_attempt_partners_worker_id"), "attempt_partners", ["worker_id"])
    op.create_table(
        "attempt_blobs",
        sa.Column("attempt_id", Id, nullable=False),
        sa.Column("sha256", Text, nullable=False),
        sa.Column("blob_id", Id, nullable=False),
        sa.ForeignKeyConstraint(
            ["attempt_id"],
            ["attempts.id"],
            name=op.f("fk_attempt_blobs_attempt_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name=op.f("fk_attempt_blobs_blob_id")),
        sa.PrimaryKeyConstraint("attempt_id", "sha256", name=op.f("pk_attempt_blobs")),
    )
    op.create_index(op.f("ix_attempt_blobs_blob_id"), "attempt_blobs", ["blob_id"])
    op.create_table(
        "attempt_inputs",
        sa.Column("attempt_id", Id, nullable=False),
        sa.Column("sha256", Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["attempt_id"],
            ["attempts.id"],
            name=op.f("fk_attempt_inputs_attempt_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("attempt_id", "sha256", name=op.f("pk_attempt_inputs")),
    )
    op.create_table(
        "run_files",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("blob_id", Id, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name=op.f("fk_run_files_blob_id")),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_run_files_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_run_files")),
        sa.UniqueConstraint("run_id", "name", name=op.f("uq_run_files_run_id_name")),
    )
    op.create_index(op.f("ix_run_files_blob_id"), "run_files", ["blob_id"])
    op.create_table(
        "warm_starts",
        sa.Column("run_id", Id, nullable=False),
        sa.Column("blob_id", Id),
        sa.Column("origin", Text),
        sa.Column("checkpoint_uid", Text),
        sa.Column("classes", sa.JSON()),
        sa.Column("report", sa.JSON()),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name=op.f("fk_warm_starts_blob_id")),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_warm_starts_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("pk_warm_starts")),
    )
    op.create_index(op.f("ix_warm_starts_blob_id"), "warm_starts", ["blob_id"])
    op.create_index(op.f("ix_warm_starts_checkpoint_uid"), "warm_starts", ["checkpoint_uid"])
    op.create_table(
        "project_tags",
        sa.Column("project_id", Id, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name=op.f("fk_project_tags_project_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "key", name=op.f("pk_project_tags")),
    )
    op.create_table(
        "run_inputs",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("digest", Text, nullable=False),
        sa.Column("context", Text),
        sa.Column("description", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_run_inputs_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_run_inputs")),
        sa.UniqueConstraint(
            "run_id", "name", "digest", name=op.f("uq_run_inputs_run_id_name_digest")
        ),
    )
    op.create_table(
        "run_models",
        sa.Column("id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("role", Text, nullable=False),
        sa.Column("model_uid", Text, nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.CheckConstraint("role IN ('input', 'output')", name=op.f("ck_run_models_role")),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_run_models_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_run_models")),
        sa.UniqueConstraint(
            "run_id",
            "role",
            "model_uid",
            "step",
            name=op.f("uq_run_models_run_id_role_model_uid_step"),
        ),
    )
    op.create_table(
        "logged_models",
        sa.Column("id", Id, nullable=False),
        sa.Column("uid", Text, nullable=False),
        sa.Column("project_id", Id, nullable=False),
        sa.Column("run_id", Id),
        sa.Column("name", Text, nullable=False),
        sa.Column("model_type", Text),
        sa.Column("status", Text, nullable=False),
        sa.Column("artifact_uri", Text, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("deleted_at", sa.Double()),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_logged_models_project_id")
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_logged_models_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_logged_models")),
        sa.UniqueConstraint("uid", name=op.f("uq_logged_models_uid")),
    )
    op.create_index(op.f("ix_logged_models_project_id"), "logged_models", ["project_id"])
    op.create_index(op.f("ix_logged_models_run_id"), "logged_models", ["run_id"])
    op.create_table(
        "model_params",
        sa.Column("model_id", Id, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["logged_models.id"],
            name=op.f("fk_model_params_model_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("model_id", "key", name=op.f("pk_model_params")),
    )
    op.create_table(
        "model_tags",
        sa.Column("model_id", Id, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("text", Text, nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["logged_models.id"],
            name=op.f("fk_model_tags_model_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("model_id", "key", name=op.f("pk_model_tags")),
    )
    op.create_table(
        "model_points",
        sa.Column("id", Id, nullable=False),
        sa.Column("model_id", Id, nullable=False),
        sa.Column("run_id", Id, nullable=False),
        sa.Column("key", Text, nullable=False),
        sa.Column("step", sa.BigInteger(), nullable=False),
        sa.Column("timestamp", sa.BigInteger(), nullable=False),
        sa.Column("value", sa.Double()),
        sa.Column("dataset_name", Text),
        sa.Column("dataset_digest", Text),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["logged_models.id"],
            name=op.f("fk_model_points_model_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name=op.f("fk_model_points_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_model_points")),
    )
    op.create_index(
        op.f("ix_model_points_model_id_key_step"), "model_points", ["model_id", "key", "step"]
    )
    op.create_index(op.f("ix_model_points_run_id"), "model_points", ["run_id"])
    op.create_table(
        "model_files",
        sa.Column("id", Id, nullable=False),
        sa.Column("model_id", Id, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("blob_id", Id, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["blob_id"], ["blobs.id"], name=op.f("fk_model_files_blob_id")),
        sa.ForeignKeyConstraint(
            ["model_id"],
            ["logged_models.id"],
            name=op.f("fk_model_files_model_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_model_files")),
        sa.UniqueConstraint("model_id", "name", name=op.f("uq_model_files_model_id_name")),
    )
    op.create_index(op.f("ix_model_files_blob_id"), "model_files", ["blob_id"])
    op.create_table(
        "tokens",
        sa.Column("id", Id, nullable=False),
        sa.Column("name", Text, nullable=False),
        sa.Column("role", Text, nullable=False),
        sa.Column("sha256", Text, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("created_by", Text),
        sa.Column("last_used_at", sa.Double()),
        sa.Column("revoked_at", sa.Double()),
        sa.CheckConstraint(
            "role IN ('viewer', 'member', 'worker', 'admin')", name=op.f("ck_tokens_role")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tokens")),
        sa.UniqueConstraint("sha256", name=op.f("uq_tokens_sha256")),
    )
    in_force = sa.text("revoked_at IS NULL")
    op.create_index(
        "ix_tokens_name",
        "tokens",
        ["name"],
        unique=True,
        sqlite_where=in_force,
        postgresql_where=in_force,
    )
    op.create_table(
        "sessions",
        sa.Column("sha256", Text, nullable=False),
        sa.Column("token_id", Id, nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["token_id"], ["tokens.id"], name=op.f("fk_sessions_token_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("sha256", name=op.f("pk_sessions")),
    )

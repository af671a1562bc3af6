"""Runs of either kind, as MLflow's clients read them."""

from collections.abc import Sequence

from towerwatch.wire.runs import RunState
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.mlflow import lineage, points
from towerwatch_server.mlflow.protocol import Entity, entity, lifecycle_stage, milliseconds, pairs
from towerwatch_server.mlflow.runs import NAME_TAG, NOTES_TAG, PARAMS, TAGS

STATUSES: dict[RunState, str] = {
    "queued": "SCHEDULED",
    "paused": "SCHEDULED",
    "running": "RUNNING",
    "succeeded": "FINISHED",
    "failed": "FAILED",
    "cancelled": "KILLED",
    "lost": "KILLED",
}


def views(tx: Tx, rows: Sequence[Row]) -> list[Entity]:
    ids = [run.id for run in rows]
    metrics, params, tags = points.latest(tx, ids), PARAMS.of(tx, ids), TAGS.of(tx, ids)
    inputs_and_outputs = lineage.of_runs(tx, ids)
    return [
        entity(
            info=info(run),
            data={
                "metrics": metrics[run.id],
                "params": pairs(params[run.id]),
                "tags": pairs(tags[run.id] | _own_tags(run)),
            },
            **inputs_and_outputs[run.id],
        )
        for run in rows
    ]


def info(run: Row) -> Entity:
    return entity(
        run_id=run.uid,
        run_uuid=run.uid,
        run_name=run.name,
        experiment_id=str(run.project_id),
        user_id=run.submitter or "",
        status=STATUSES[run.state],
        start_time=milliseconds(run.created_at if run.started_at is None else run.started_at),
        end_time=milliseconds(run.ended_at),
        artifact_uri=artifact_uri(run),
        lifecycle_stage=lifecycle_stage(run.deleted_at),
    )


def artifact_uri(run: Row) -> str:
    return run.artifact_uri or f"mlflow-artifacts:/{run.project_id}/{run.uid}/artifacts"


def _own_tags(run: Row) -> dict[str, str]:
    return {NAME_TAG: run.name} | ({NOTES_TAG: run.notes} if run.notes else {})

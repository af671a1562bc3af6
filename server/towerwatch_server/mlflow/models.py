"""MLflow's logged models: a name, labels, points and files. The server never opens one."""

import math
import uuid
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from towerwatch_server.backend import Backend
from towerwatch_server.blobs.tables import blobs
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import NotFoundError
from towerwatch_server.mlflow import experiments, lookup
from towerwatch_server.mlflow.labels import Labels
from towerwatch_server.mlflow.messages import Metric, ModelLabels, ModelStatus, NewModel, as_dict
from towerwatch_server.mlflow.protocol import Entity, entity, milliseconds, pairs
from towerwatch_server.mlflow.tables import (
    logged_models,
    model_files,
    model_params,
    model_points,
    model_tags,
)
from towerwatch_server.names import require_short
from towerwatch_server.runs.tables import runs

PARAMS, TAGS = Labels(model_params.c.model_id), Labels(model_tags.c.model_id)
SOURCE_RUN = sa.select(runs.c.uid).where(runs.c.id == logged_models.c.run_id).scalar_subquery()
SELECT = sa.select(logged_models, SOURCE_RUN.label("source_run"))


def find(tx: Tx, model_id: str, *, allow_deleted: bool = False) -> Row:
    model = tx.first(SELECT.where(logged_models.c.uid == model_id))
    if model is None or (model.deleted_at is not None and not allow_deleted):
        raise NotFoundError(f"There is no logged model {model_id[:100]!r}.")
    return model


def lock(tx: Tx, model_id: str) -> Row:
    tx.lock(logged_models, find(tx, model_id).id)
    return find(tx, model_id)


def create(tx: Tx, new: NewModel) -> Row:
    project = experiments.lock_active(tx, new.experiment_id)
    require_short(tx, "name", new.name)
    uid = f"m-{uuid.uuid4().hex}"
    model = tx.insert(
        logged_models,
        uid=uid,
        project_id=project.id,
        run_id=lookup.find(tx, new.source_run_id).id if new.source_run_id else None,
        name=new.name or f"model-{uid[2:8]}",
        model_type=new.model_type or None,
        status="LOGGED_MODEL_PENDING",
        artifact_uri=f"{experiments.artifact_location(project)}/models/{uid}/artifacts",
        created_at=tx.now,
        updated_at=tx.now,
    )
    label(tx, model, new)
    return find(tx, uid)


def label(tx: Tx, model: Row, sent: ModelLabels) -> None:
    PARAMS.set(tx, model.id, PARAMS.new_params(tx, model.id, sent.params))
    TAGS.set(tx, model.id, as_dict(sent.tags))


def set_status(tx: Tx, model: Row, status: ModelStatus) -> Row:
    if status != model.status:
        tx.update(logged_models, model.id, status=status, updated_at=tx.now)
    return find(tx, model.uid)


def delete(tx: Tx, model_id: str) -> None:
    model = find(tx, model_id, allow_deleted=True)
    if model.deleted_at is None:
        tx.update(logged_models, model.id, deleted_at=tx.now, updated_at=tx.now)


def purge_deleted_models(backend: Backend) -> None:
    """After as long as runs stay in the trash."""
    with backend.db.write() as tx:
        cutoff = tx.now - backend.settings.trash_days * 86400
        tx.execute(logged_models.delete().where(logged_models.c.deleted_at < cutoff))


def add_points(tx: Tx, run: Row, metrics: Sequence[Metric]) -> None:
    ids = {uid: find(tx, uid, allow_deleted=True).id for uid in {m.model_id for m in metrics}}
    rows = [
        {
            "model_id": ids[metric.model_id],
            "run_id": run.id,
            "key": metric.key,
            "step": metric.step,
            "timestamp": metric.timestamp,
            "value": None if math.isnan(metric.value) else metric.value,
            "dataset_name": metric.dataset_name or None,
            "dataset_digest": metric.dataset_digest or None,
        }
        for metric in metrics
    ]
    tx.each(model_points.insert(), rows)


def stored_bytes(tx: Tx, run_id: int) -> int:
    """Of the models that a run made, which go when it is purged."""
    used = sa.select(model_files.c.blob_id).join(logged_models).filter_by(run_id=run_id)
    return tx.total(blobs.c.size, blobs.c.id.in_(used))


def views(tx: Tx, rows: Sequence[Row]) -> list[Entity]:
    ids = [model.id for model in rows]
    params, tags, points = PARAMS.of(tx, ids), TAGS.of(tx, ids), _points(tx, rows)
    return [
        {
            "info": entity(
                model_id=model.uid,
                experiment_id=str(model.project_id),
                name=model.name,
                model_type=model.model_type,
                source_run_id=model.source_run,
                status=model.status,
                artifact_uri=model.artifact_uri,
                creation_timestamp_ms=milliseconds(model.created_at),
                last_updated_timestamp_ms=milliseconds(model.updated_at),
                tags=pairs(tags[model.id]),
            ),
            "data": {"params": pairs(params[model.id]), "metrics": points[model.id]},
        }
        for model in rows
    ]


def _points(tx: Tx, models: Sequence[Row]) -> dict[int, list[Entity]]:
    uids = {model.id: model.uid for model in models}
    columns = model_points.c["key", "timestamp", "step", "value", "dataset_name", "dataset_digest"]
    query = sa.select(model_points.c.model_id, runs.c.uid, *columns).join(runs).distinct()
    order = *(column.nulls_last() for column in columns), runs.c.uid
    query = query.where(model_points.c.model_id.in_(uids)).order_by(*order)
    found: dict[int, list[Entity]] = defaultdict(list)
    for model_id, run_uid, *values in tx.all(query):
        point = entity(**dict(zip(columns.keys(), values, strict=True)))
        found[model_id].append(
            {"value": math.nan, **point, "model_id": uids[model_id], "run_id": run_uid}
        )
    return found

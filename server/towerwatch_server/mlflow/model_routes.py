"""The routes under logged-models."""

from fastapi import Response

from towerwatch.wire.base import Name
from towerwatch_server.http.dependencies import BackendDep
from towerwatch_server.mlflow import messages, model_search, models
from towerwatch_server.mlflow.protocol import new_router, reply

router = new_router("/api/2.0/mlflow/logged-models")


@router.post("")
def create_model(backend: BackendDep, new: messages.NewModel) -> Response:
    with backend.db.write() as tx:
        return reply(model=models.views(tx, [models.create(tx, new)])[0])


@router.post("/search")
def search_models(backend: BackendDep, wanted: messages.ModelSearch) -> Response:
    with backend.db.read() as tx:
        found, token = model_search.search(tx, wanted)
    return reply(models=found, next_page_token=token)


@router.get("/{model_id}")
def get_model(backend: BackendDep, model_id: Name, allow_deleted: bool = False) -> Response:
    with backend.db.read() as tx:
        model = models.find(tx, model_id, allow_deleted=allow_deleted)
        return reply(model=models.views(tx, [model])[0])


@router.patch("/{model_id}")
def finalize_model(backend: BackendDep, model_id: Name, change: messages.ModelChange) -> Response:
    with backend.db.write() as tx:
        model = models.set_status(tx, models.lock(tx, model_id), change.status)
        return reply(model=models.views(tx, [model])[0])


@router.delete("/{model_id}")
def delete_model(backend: BackendDep, model_id: Name) -> Response:
    with backend.db.write() as tx:
        models.delete(tx, model_id)
    return reply()


@router.post("/{model_id}/params")
@router.patch("/{model_id}/tags")
def label_model(backend: BackendDep, model_id: Name, sent: messages.ModelLabels) -> Response:
    with backend.db.write() as tx:
        models.label(tx, models.lock(tx, model_id), sent)
    return reply()


@router.delete("/{model_id}/tags/{key:path}")
def delete_model_tag(backend: BackendDep, model_id: Name, key: Name) -> Response:
    with backend.db.write() as tx:
        models.TAGS.remove(tx, models.lock(tx, model_id).id, key)
    return reply()

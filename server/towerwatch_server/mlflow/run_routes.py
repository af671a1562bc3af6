"""The routes under runs/, and a metric's history."""

from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from towerwatch_server.access.callers import CallerDep
from towerwatch_server.http.dependencies import BackendDep
from towerwatch_server.mlflow import (
    history,
    lineage,
    lookup,
    messages,
    points,
    run_search,
    run_views,
    runs,
)
from towerwatch_server.mlflow.protocol import new_router, reply
from towerwatch_server.monitoring.current import note
from towerwatch_server.runs import trash
from towerwatch_server.runs.lookup import lock_run

router = new_router("/api/2.0/mlflow")


@router.post("/runs/create")
def create_run(backend: BackendDep, caller: CallerDep, new: messages.NewRun) -> Response:
    if backend.settings.tokens_required:  # The client always sends its login name.
        new = new.model_copy(update={"user_id": caller.name})
    with backend.db.write() as tx:
        run = runs.create(tx, new, backend.settings.mlflow_silence_seconds)
        return reply(run=run_views.views(tx, [run])[0])


@router.get("/runs/get")
def get_run(backend: BackendDep, of: Annotated[messages.OfRun, Query()]) -> Response:
    with backend.db.read() as tx:
        return reply(run=run_views.views(tx, [lookup.find(tx, of.run_id)])[0])


@router.post("/runs/update")
def update_run(backend: BackendDep, change: messages.RunChange) -> Response:
    with backend.db.write() as tx:
        run = runs.update(tx, change, backend.settings.mlflow_silence_seconds)
    return reply(run_info=run_views.info(run))


@router.post("/runs/search")
def search_runs(backend: BackendDep, wanted: messages.RunSearch) -> Response:
    with backend.db.read() as tx:
        found, token = run_search.search(tx, wanted)
    return reply(runs=found, next_page_token=token)


@router.post("/runs/delete")
def delete_run(backend: BackendDep, of: messages.OfRun) -> Response:
    note(run=of.run_id)
    with backend.db.write() as tx:
        trash.move_to_trash(tx, lock_run(tx, lookup.find_tracked(tx, of.run_id).uid), None)
    return reply()


@router.post("/runs/restore")
def restore_run(backend: BackendDep, of: messages.OfRun) -> Response:
    with backend.db.write() as tx:
        trash.restore(tx, lock_run(tx, lookup.find_tracked(tx, of.run_id).uid))
    return reply()


@router.post("/runs/log-batch")
def log_batch(backend: BackendDep, batch: messages.Batch) -> Response:
    """All of it is stored or none, but that a series past a limit costs only its own points."""
    with backend.db.write() as tx:
        run = lookup.writing_to(tx, batch.run_id)
        if batch.params:
            runs.log_params(tx, run, batch.params)
        points.log(tx, run, batch.metrics)
        runs.set_tags(tx, run, messages.as_dict(batch.tags))
    return reply()


@router.post("/runs/log-metric")
def log_metric(backend: BackendDep, metric: messages.RunMetric) -> Response:
    return log_batch(backend, messages.Batch(run_id=metric.run_id, metrics=[metric]))


@router.post("/runs/log-parameter")
def log_parameter(backend: BackendDep, param: messages.RunPair) -> Response:
    return log_batch(backend, messages.Batch(run_id=param.run_id, params=[param]))


@router.post("/runs/set-tag")
def set_tag(backend: BackendDep, tag: messages.RunPair) -> Response:
    return log_batch(backend, messages.Batch(run_id=tag.run_id, tags=[tag]))


@router.post("/runs/delete-tag")
def delete_tag(backend: BackendDep, tag: messages.RunPair) -> Response:
    with backend.db.write() as tx:
        runs.delete_tag(tx, lookup.writing_to(tx, tag.run_id), tag.key)
    return reply()


@router.post("/runs/log-inputs")
def log_inputs(backend: BackendDep, inputs: messages.Inputs) -> Response:
    with backend.db.write() as tx:
        run = lookup.writing_to(tx, inputs.run_id)
        lineage.add_datasets(tx, run, inputs.datasets)
        lineage.add_models(tx, run, "input", inputs.models)
    return reply()


@router.post("/runs/outputs")
def log_outputs(backend: BackendDep, outputs: messages.Outputs) -> Response:
    with backend.db.write() as tx:
        lineage.add_models(tx, lookup.writing_to(tx, outputs.run_id), "output", outputs.models)
    return reply()


@router.post("/runs/log-model")
def log_model(backend: BackendDep, sent: messages.RunModelRecord) -> Response:
    with backend.db.write() as tx:
        lineage.add_record(tx, lookup.writing_to(tx, sent.run_id), sent.record)
    return reply()


@router.get("/metrics/get-history")
def get_history(backend: BackendDep, query: Annotated[messages.HistoryQuery, Query()]) -> Response:
    with backend.db.read() as tx:
        pieces = history.read(tx, lookup.find(tx, query.run_id), query, backend.settings.home)
    return StreamingResponse(pieces, media_type="application/json")

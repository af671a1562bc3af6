"""The routes under experiments/."""

from typing import Annotated

from fastapi import Query, Response

from towerwatch.wire.base import Name
from towerwatch_server.http.dependencies import BackendDep
from towerwatch_server.mlflow import experiments, messages
from towerwatch_server.mlflow.protocol import new_router, reply
from towerwatch_server.monitoring.current import note

router = new_router("/api/2.0/mlflow/experiments")


@router.post("/create")
def create_experiment(backend: BackendDep, new: messages.NewExperiment) -> Response:
    with backend.db.write() as tx:
        return reply(experiment_id=str(experiments.create(tx, new)))


@router.get("/get")
def get_experiment(backend: BackendDep, of: Annotated[messages.OfExperiment, Query()]) -> Response:
    with backend.db.read() as tx:
        return reply(experiment=experiments.views(tx, [experiments.find(tx, of.experiment_id)])[0])


@router.get("/get-by-name")
def get_experiment_by_name(backend: BackendDep, experiment_name: Name) -> Response:
    with backend.db.read() as tx:
        project = experiments.find_by_name(tx, experiment_name)
        return reply(experiment=experiments.views(tx, [project])[0])


@router.post("/search")
def search_experiments(backend: BackendDep, wanted: messages.ExperimentSearch) -> Response:
    with backend.db.read() as tx:
        found, token = experiments.search(tx, wanted)
    return reply(experiments=found, next_page_token=token)


@router.get("/search")
def search_experiments_by_query(
    backend: BackendDep, wanted: Annotated[messages.ExperimentSearch, Query()]
) -> Response:
    return search_experiments(backend, wanted)


@router.post("/update")
def rename_experiment(backend: BackendDep, change: messages.ExperimentChange) -> Response:
    with backend.db.write() as tx:
        experiments.rename(tx, change.experiment_id, change.new_name)
    return reply()


@router.post("/delete")
def delete_experiment(backend: BackendDep, of: messages.OfExperiment) -> Response:
    note(experiment=of.experiment_id)
    with backend.db.write() as tx:
        experiments.delete(tx, of.experiment_id)
    return reply()


@router.post("/restore")
def restore_experiment(backend: BackendDep, of: messages.OfExperiment) -> Response:
    with backend.db.write() as tx:
        experiments.restore(tx, of.experiment_id)
    return reply()


@router.post("/set-experiment-tag")
def set_experiment_tag(backend: BackendDep, tag: messages.ExperimentTag) -> Response:
    with backend.db.write() as tx:
        project = experiments.lock_active(tx, tag.experiment_id)
        experiments.TAGS.set(tx, project.id, {tag.key: tag.value})
    return reply()


@router.post("/delete-experiment-tag")
def delete_experiment_tag(backend: BackendDep, tag: messages.ExperimentTag) -> Response:
    with backend.db.write() as tx:
        experiments.TAGS.remove(tx, experiments.lock_active(tx, tag.experiment_id).id, tag.key)
    return reply()

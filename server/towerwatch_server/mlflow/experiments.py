"""Projects, as MLflow's experiments."""

from collections.abc import Sequence

import sqlalchemy as sa

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.paging import SortKey
from towerwatch_server.db.schema import Text
from towerwatch_server.errors import ConflictError, NotFoundError
from towerwatch_server.mlflow import searching
from towerwatch_server.mlflow.labels import Labels
from towerwatch_server.mlflow.messages import ExperimentSearch, NewExperiment, as_dict
from towerwatch_server.mlflow.protocol import (
    AlreadyExistsError,
    Entity,
    entity,
    lifecycle_stage,
    milliseconds,
    pairs,
)
from towerwatch_server.mlflow.tables import project_tags
from towerwatch_server.names import require_short
from towerwatch_server.runs import trash
from towerwatch_server.runs.search import Value, condition
from towerwatch_server.runs.search_syntax import Key
from towerwatch_server.runs.tables import projects, runs

TAGS = Labels(project_tags.c.project_id)

# Our project "default" is the experiment that MLflow's users know as "Default".
_IS_DEFAULT = sa.and_(projects.c.id == 0, projects.c.name == "default")
_NAME = sa.case((_IS_DEFAULT, sa.literal("Default", Text)), else_=projects.c.name)
_UPDATED_AT = sa.func.coalesce(projects.c.updated_at, projects.c.created_at)
_SELECT = sa.select(projects, _NAME.label("experiment_name"))
_ATTRIBUTES = {
    "name": Value(text=_NAME),
    "experiment_id": Value(sa.cast(projects.c.id, sa.Double), sa.cast(projects.c.id, sa.Text)),
    "creation_time": searching.in_milliseconds(projects.c.created_at),
    "last_update_time": searching.in_milliseconds(_UPDATED_AT),
}


def find(tx: Tx, experiment_id: str) -> Row:
    project = tx.first(_SELECT.where(projects.c.id == int(experiment_id)))
    if project is None:
        raise NotFoundError(f"There is no experiment {experiment_id}.")
    return project


def find_by_name(tx: Tx, name: str) -> Row:
    project = _named(tx, name)
    if project is None:
        raise NotFoundError(f"There is no experiment named {name!r}.")
    return project


def lock_active(tx: Tx, experiment_id: str) -> Row:
    project = _lock(tx, experiment_id)
    if project.deleted_at is not None:
        raise ConflictError(f"Restore the deleted experiment {project.experiment_name!r} first.")
    return project


def create(tx: Tx, new: NewExperiment) -> int:
    require_short(tx, "name", new.name)
    columns = {"name": new.name, "artifact_uri": new.artifact_location.rstrip("/") or None}
    if _named(tx, new.name) or not tx.insert_new(projects, **columns, created_at=tx.now):
        raise _taken(new.name)
    project = find_by_name(tx, new.name)
    TAGS.set(tx, project.id, as_dict(new.tags))
    return int(project.id)


def rename(tx: Tx, experiment_id: str, name: str) -> None:
    project = lock_active(tx, experiment_id)
    require_short(tx, "new_name", name)
    if name != project.experiment_name:
        if (holder := _named(tx, name)) and holder.id != project.id:
            raise _taken(name)
        try:
            tx.update(projects, project.id, name=name, updated_at=tx.now)
        except sa.exc.IntegrityError:  # on PostgreSQL, another request took it meanwhile
            raise _taken(name) from None


def delete(tx: Tx, experiment_id: str) -> None:
    """Its runs go to the trash."""
    project = _lock(tx, experiment_id)
    if project.deleted_at is not None:
        raise NotFoundError(f"The experiment {project.experiment_name!r} is deleted already.")
    inside = runs.select().filter_by(project_id=project.id, deleted_at=None)
    if queued := tx.first(inside.filter_by(kind="queued")):
        raise ConflictError(
            f"The experiment holds runs that Towerwatch trains, such as {queued.name!r}, which "
            "MLflow's clients can only read. Move or delete those in Towerwatch first."
        )
    trash.move_tracked_runs(tx, project.id, into_trash=True)
    tx.update(projects, project.id, deleted_at=tx.now, updated_at=tx.now)


def restore(tx: Tx, experiment_id: str) -> None:
    """With all its tracked runs that are still in the trash."""
    project = _lock(tx, experiment_id)
    if project.deleted_at is None:
        raise NotFoundError(f"There is no deleted experiment {experiment_id}.")
    trash.move_tracked_runs(tx, project.id, into_trash=False)
    tx.update(projects, project.id, deleted_at=None, updated_at=tx.now)


def search(tx: Tx, wanted: ExperimentSearch) -> tuple[list[Entity], str | None]:
    found = searching.conditions(tx, wanted.filter, lambda part: condition(part, _value(part.key)))
    query = _SELECT.where(searching.in_view(projects.c.deleted_at, wanted.view_type), *found)
    order = searching.ordering(wanted.order_by or ["creation_time DESC"], _sort_keys)
    return searching.page(tx, query, [*order, SortKey(projects.c.id, True)], wanted, views)


def views(tx: Tx, rows: Sequence[Row]) -> list[Entity]:
    tags = TAGS.of(tx, [project.id for project in rows])
    return [
        entity(
            experiment_id=str(project.id),
            name=project.experiment_name,
            artifact_location=artifact_location(project),
            lifecycle_stage=lifecycle_stage(project.deleted_at),
            creation_time=milliseconds(project.created_at),
            last_update_time=milliseconds(project.updated_at or project.created_at),
            tags=pairs(tags[project.id]),
        )
        for project in rows
    ]


def artifact_location(project: Row) -> str:
    return project.artifact_uri or f"mlflow-artifacts:/{project.id}"


def _lock(tx: Tx, experiment_id: str) -> Row:
    tx.lock(projects, int(experiment_id))
    return find(tx, experiment_id)


def _named(tx: Tx, name: str) -> Row | None:
    either = sa.or_(projects.c.name == name, sa.and_(_IS_DEFAULT, sa.literal(name == "Default")))
    return tx.first(_SELECT.where(either).order_by(projects.c.id.desc()))


def _taken(name: str) -> AlreadyExistsError:
    return AlreadyExistsError(f"An experiment named {name!r} already exists, perhaps deleted.")


def _value(key: Key) -> Value:
    if key.entity == "tags":
        return Value(text=TAGS.text(projects.c.id, key.name))
    return searching.attribute(key, _ATTRIBUTES, "experiments")


def _sort_keys(key: Key, descending: bool) -> list[SortKey]:
    if key == Key("attributes", "experiment_id"):
        return [SortKey(projects.c.id, descending)]
    return [searching.sort_key(_value(key), descending)]

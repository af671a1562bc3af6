"""The forms, and what a run's own form would hold. They are the dashboard's, and not public."""

from fastapi import APIRouter

from towerwatch.spec.choices import choices
from towerwatch.wire.forms import Choices, Form
from towerwatch_server.errors import ConflictError
from towerwatch_server.forms import service
from towerwatch_server.http.dependencies import BackendDep, RunRef
from towerwatch_server.runs.lookup import find_run

router = APIRouter(tags=["dashboard"])


@router.get("/forms/run")
def get_run_form() -> Form:
    """The fields of `POST /runs` for a queued run, and when each applies."""
    return service.run_form()


@router.get("/forms/dataset")
def get_dataset_form() -> Form:
    """The fields of `POST /datasets`, and the kind of data that each is for."""
    return service.dataset_form()


@router.get("/runs/{id}/choices")
def get_choices(backend: BackendDep, ref: RunRef) -> Choices:
    """The spec to clone a run from: its defaults follow another data set or length."""
    with backend.db.read() as tx:
        run = find_run(tx, ref)
    if run.spec is None:
        raise ConflictError(f"{run.name} is a tracked run: its own script trains it, with no spec.")
    return Choices(spec=choices(run.spec, run.submitted_spec))

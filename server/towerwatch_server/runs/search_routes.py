"""The parameters of a search for runs, and the routes that help to write one."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import BeforeValidator

from towerwatch.wire.base import Name, Page, Text
from towerwatch.wire.runs import RunState
from towerwatch.wire.search import Entity, KeyInUse, ValueInUse
from towerwatch_server.http.dependencies import BackendDep, PageDep
from towerwatch_server.runs import vocabulary
from towerwatch_server.runs.search import Search, require_short_filter

router = APIRouter(prefix="/search", tags=["runs"])

_AT_COMMAS = BeforeValidator(lambda parts: [item for part in parts for item in part.split(",")])


async def _search(
    backend: BackendDep,
    project: Annotated[Name | None, Query(description="Only this project's.")] = None,
    state: Annotated[list[RunState], _AT_COMMAS, Query(description="Any of these.")] = [],  # noqa: B006
    q: Annotated[
        Text, Query(max_length=200, description="Words in the name, group or notes, or an id.")
    ] = "",
    filter: Annotated[
        Text,
        Query(
            description="In MLflow's search syntax. Keys start with `metrics.` (the last value), "
            "`min.`, `max.`, `best.`, `params.`, `tags.` or `attributes.`.",
            examples=["metrics.`val/loss` < 0.3"],
        ),
    ] = "",
    trash: Annotated[bool, Query(description="Search the trash instead.")] = False,
) -> Search:
    require_short_filter(filter, backend.settings.limits)
    return Search(project, state, q, filter, trash=trash)


SearchDep = Annotated[Search, Depends(_search)]


@router.get("/keys")
def list_keys(
    backend: BackendDep,
    page: PageDep,
    search: SearchDep,
    entity: Entity,
    name: Annotated[
        Text, Query(max_length=200, description="Words that must each be in the name. Any case.")
    ] = "",
) -> Page[KeyInUse]:
    """The metrics, params or tags of the matching runs: the commonest first, then the shortest."""
    with backend.db.read() as tx:
        return vocabulary.keys(tx, search, entity, name, page)


@router.get("/values")
def list_values(
    backend: BackendDep,
    page: PageDep,
    search: SearchDep,
    key: Annotated[
        Text, Query(description="As in a filter.", examples=["project", "params.`optimizer.name`"])
    ],
) -> Page[ValueInUse]:
    """The values that the matching runs have for a key that holds text, the commonest first."""
    with backend.db.read() as tx:
        return vocabulary.values(tx, search, key, page)

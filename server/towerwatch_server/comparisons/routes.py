"""The routes of comparisons."""

from typing import Annotated

from fastapi import APIRouter, Query

from towerwatch.wire.base import Text
from towerwatch.wire.comparisons import Comparison
from towerwatch_server.comparisons import service, sides
from towerwatch_server.http.dependencies import BackendDep

router = APIRouter(tags=["comparisons"])

_Ref = Annotated[Text, Query(description="A run's or an evaluation's id, or a unique prefix.")]
_Epoch = Annotated[int | None, Query(ge=1, lt=2**31, description="Of a run. Default: its best.")]
_Limit = Annotated[int, Query(ge=0, le=1000, description="Of the fixed, and of the broken.")]


@router.get("/comparisons")
def get_comparison(
    backend: BackendDep,
    a: _Ref,
    b: _Ref,
    epoch_a: _Epoch = None,
    epoch_b: _Epoch = None,
    limit: _Limit = 20,
) -> Comparison:
    """Is B better than A? Where their examples cannot be paired, `declined` says why."""
    with backend.db.read() as tx:
        first, second = sides.find(tx, "A", a, epoch_a), sides.find(tx, "B", b, epoch_b)
    return service.compare(backend, first, second, limit)

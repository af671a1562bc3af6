"""Refuse a query parameter that a route does not take: a misspelt filter would list everything."""

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query

from towerwatch.wire.base import made_storable
from towerwatch_server.errors import InvalidError, did_you_mean


async def refuse_unknown(request: Request) -> None:
    if not request.query_params:
        return
    declared = get_flat_params(request.scope["route"].dependant)
    known = sorted({field.alias for field in declared if isinstance(field.field_info, Query)})
    for name in (name for name in request.query_params if name not in known):
        hint = did_you_mean(name, known) or f" This route takes {', '.join(known) or 'none'}."
        raise InvalidError.field(made_storable(name[:200]), f"there is no such parameter.{hint}")

"""The parameters that choose a slice."""

from typing import Annotated

from fastapi import Depends, Query

from towerwatch.wire.base import MAX_STEP, Text
from towerwatch.wire.cases import Layer, Plane
from towerwatch_server.cases.slices import View

_POSITION = (
    "From 0, on the scan's own grid, towards the patient's right, front or top. Default: a scored "
    "case's worst slice, and in a data set the one with most foreground."
)
_LAYER = "Default: image. The others are transparent, in the colours of /palette."


async def _view(
    plane: Annotated[Plane | None, Query(description="Default: axial.")] = None,
    position: Annotated[
        int | None, Query(ge=0, le=MAX_STEP, description=_POSITION, examples=[12])
    ] = None,
    modality: Annotated[
        Text | None, Query(description="By name. Default: the first.", examples=["flair"])
    ] = None,
    layer: Annotated[Layer | None, Query(description=_LAYER)] = None,
    size: Annotated[int | None, Query(ge=1, le=16384, description="The longest side.")] = None,
) -> View:
    return View(plane, position, modality, layer, size)


ViewDep = Annotated[View, Depends(_view)]

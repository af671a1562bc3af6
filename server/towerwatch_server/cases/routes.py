"""The colours in slices of masks."""

from fastapi import APIRouter

from towerwatch.wire.cases import Palette
from towerwatch_server.cases import drawing

router = APIRouter(tags=["examples"])


@router.get("/palette")
async def get_palette() -> Palette:
    """The colours in which masks and their errors are drawn on slices."""
    return drawing.PALETTE

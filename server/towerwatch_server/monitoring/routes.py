"""The routes for load balancers and Prometheus, which expect them at the root."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from towerwatch import __version__

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
async def health() -> dict[str, str]:
    return {"status": "ok", "version": __version__}


@router.get("/readyz")
async def readiness(request: Request) -> Response:
    """Open to anyone, so a failure's cause goes to the log alone."""
    verdicts = await request.app.state.readiness.verdicts()
    return JSONResponse(verdicts, 200 if set(verdicts.values()) == {"ok"} else 503)


@router.get("/metrics")
def figures(request: Request) -> Response:
    return Response(request.app.state.figures.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

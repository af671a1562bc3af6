"""Put the routes, the error handlers and the dashboard together."""

from fastapi import Depends, FastAPI

from towerwatch import __version__
from towerwatch_server.access import routes as access
from towerwatch_server.access.enforcement import Enforcement
from towerwatch_server.access.gate import Gate
from towerwatch_server.backend import Backend
from towerwatch_server.cases import routes as cases
from towerwatch_server.checkpoints import routes as checkpoints
from towerwatch_server.comparisons import routes as comparisons
from towerwatch_server.datasets import routes as datasets
from towerwatch_server.evaluations import routes as evaluations
from towerwatch_server.events import routes as events
from towerwatch_server.events.poller import Poller
from towerwatch_server.examples import routes as examples
from towerwatch_server.files import routes as files
from towerwatch_server.findings import routes as findings
from towerwatch_server.forms import routes as forms
from towerwatch_server.http import dashboard
from towerwatch_server.http.body_limit import BodyLimit
from towerwatch_server.http.connections import Capacity, Crowding
from towerwatch_server.http.full_disk import FullDisk
from towerwatch_server.http.guard import Guard
from towerwatch_server.http.known_parameters import refuse_unknown
from towerwatch_server.http.openapi import complete_openapi
from towerwatch_server.http.policies import Policies
from towerwatch_server.http.problems import install_handlers
from towerwatch_server.insights import routes as insights
from towerwatch_server.logs import routes as logs
from towerwatch_server.metrics import routes as metrics
from towerwatch_server.mlflow import routes as mlflow
from towerwatch_server.monitoring import routes as monitoring
from towerwatch_server.monitoring.figures import Figures
from towerwatch_server.monitoring.observation import Observation
from towerwatch_server.monitoring.readiness import Readiness
from towerwatch_server.predictions import routes as predictions
from towerwatch_server.queue import routes as queue
from towerwatch_server.queue import worker_routes
from towerwatch_server.runs import action_routes as run_actions
from towerwatch_server.runs import routes as runs
from towerwatch_server.runs import search_routes as run_search
from towerwatch_server.uploads import routes as uploads
from towerwatch_server.warm_starts import routes as warm_starts

_FEATURES = (
    metrics,  # Routes are tried in order, and its are called most.
    runs,
    run_actions,
    run_search,
    events,
    logs,
    checkpoints,
    insights,
    findings,
    files,
    warm_starts,
    examples,
    cases,
    comparisons,
    predictions,
    evaluations,
    uploads,
    datasets,
    queue,
    access,
)


def build_app() -> FastAPI:
    """The app without a backend, which is enough to describe the API."""
    app = FastAPI(
        title="Towerwatch",
        version=__version__,
        openapi_url="/api/v1/openapi.json",
        # FastAPI's own pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    for feature in _FEATURES:
        app.include_router(feature.router, prefix="/api/v1", dependencies=[Depends(refuse_unknown)])
    app.include_router(
        forms.router, prefix="/api/dashboard", dependencies=[Depends(refuse_unknown)]
    )
    app.include_router(worker_routes.router, prefix="/api/worker")
    app.include_router(mlflow.router, include_in_schema=False)
    app.include_router(monitoring.router)
    app.include_router(dashboard.router)
    install_handlers(app)
    complete_openapi(app)
    return app


def create_app(backend: Backend) -> FastAPI:
    app = build_app()
    app.state.backend, app.state.gate = backend, Gate(backend)
    app.state.figures, app.state.readiness = Figures(backend.db), Readiness(backend)
    app.state.capacity, app.state.poller = Capacity(backend.settings.limits), Poller(backend.db)
    # A request meets these from the last to the first.
    app.add_middleware(BodyLimit, limits=backend.settings.limits)
    app.add_middleware(FullDisk, disk=backend.disk)
    app.add_middleware(Crowding, capacity=app.state.capacity)
    app.add_middleware(Enforcement, routes=app.routes)
    app.add_middleware(Guard, settings=backend.settings)
    app.add_middleware(Observation, figures=app.state.figures)
    app.add_middleware(Policies)
    return app

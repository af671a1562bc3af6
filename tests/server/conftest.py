"""One server per database for all these tests, emptied between them. Its duties do not run."""

import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.conftest import DATABASES
from tests.support.fake_worker import FakeWorker
from tests.support.next_release import write_migrations
from tests.support.server import running_server
from towerwatch_server.db import migrate
from towerwatch_server.db.schema import metadata
from towerwatch_server.runs.tables import projects

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("sqlite"), with_duties=False) as started:
        yield started


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory, postgres):
    home, database = tmp_path_factory.mktemp("postgres"), postgres.create_database()
    with running_server(home, database=database, with_duties=False) as started:
        yield started


@pytest.fixture(params=DATABASES)
def server(request):
    shared = request.getfixturevalue(f"{request.param}_server")
    yield shared
    with shared.backend.db.write() as tx:
        for table in reversed(metadata.sorted_tables):
            if table.name != "blob_store":
                tx.execute(table.delete())
        tx.insert(projects, id=0, name="default", created_at=0)  # as a new database has it
    for folder in (shared.backend.settings.home / "blobs").glob("??"):
        shutil.rmtree(folder)
    shared.backend.db.clock_offset = 0.0


@pytest.fixture
def api(server):
    return server.api


@pytest.fixture
def hire(server):
    """Makes workers. One is known to the server from its first claim."""
    hired = []

    def hire_one(*args, **options):
        hired.append(FakeWorker(server.url, *args, **options))
        return hired[-1]

    yield hire_one
    for worker in hired:
        worker.http.close()


@pytest.fixture
def worker(hire):
    return hire()


@pytest.fixture
def submit(api, worker):
    """Queues runs of 3 epochs of 4 steps, and returns their paths. `worker` is online."""
    worker.add_dataset(api)

    def submit_one(name="trial", spec=None, **fields):
        body = {"name": name, "spec": {"dataset": "shapes", "epochs": 3, **(spec or {})}, **fields}
        return "/runs/" + api.write("/runs", body, 201)["id"]

    return submit_one


@pytest.fixture
def track(api):
    """Starts tracked runs, and returns their paths."""
    return lambda **fields: "/runs/" + api.write("/runs", fields, 201)["id"]


@pytest.fixture
def upgrade_program(tmp_path, monkeypatch):
    """Call it, and from then on this is a release with one more migration."""
    return lambda: monkeypatch.setattr(migrate, "SCRIPTS", write_migrations(tmp_path / "next"))

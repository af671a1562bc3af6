"""A `postgresql://` URL is taken as people write it, and its password is never shown."""

import sys
import traceback
import uuid
from contextlib import closing
from urllib.parse import quote

import pytest
import sqlalchemy as sa

import towerwatch_server.db
from tests.support.postgres import name_in
from towerwatch_server.backend import open_backend
from towerwatch_server.db.database import Database
from towerwatch_server.errors import StartupError
from towerwatch_server.settings import ServerSettings

pytestmark = pytest.mark.heavy

PASSWORD = "hunter2@a:b/c?d#e%zz &[é]+hunter2"


@pytest.fixture(scope="module")
def names(postgres):
    """Of a role that needs its password, and is no superuser, and of a database that it owns."""
    user = f"ada_{uuid.uuid4().hex}"
    postgres.execute(f"CREATE ROLE {user} LOGIN PASSWORD '{PASSWORD}'")
    return {
        "user": user,
        "bare": PASSWORD,
        "escaped": quote(PASSWORD, safe=""),
        "at": f"127.0.0.1:{postgres.port}",
        "port": postgres.port,
        "name": name_in(postgres.create_database(options=f"OWNER {user}")),
    }


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://{user}:{escaped}@{at}/{name}",
        "postgres://{user}:{bare}@{at}/{name}?sslmode=disable&application_name=a@b",
        "postgresql://{user}@{at}/{name}?password={escaped}",
        "postgresql://{user}:{bare}@/{name}?host=127.0.0.1&port={port}",
        "postgresql://{user}:{bare}@{at},{at}/{name}?target_session_attrs=read-write",
    ],
)
def test_every_form_of_url_connects(tmp_path, names, form):
    settings = ServerSettings(tmp_path.parent / names["name"], database=form.format(**names))
    with open_backend(settings) as backend, backend.db.read() as tx:
        assert tx.scalar(sa.text("SELECT current_user")) == names["user"]
        assert "hunter2" not in f"{backend.db} {backend.db.engine} {settings}"


def test_the_password_may_be_left_to_libpqs_variable(names, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    with (
        closing(Database("postgresql://{user}@{at}/{name}".format(**names))) as db,
        db.read() as tx,
    ):
        assert tx.scalar(sa.text("SELECT current_user")) == names["user"]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("postgresql://{user}:{bare}x@{at}/{name}", "password authentication failed"),
        ("postgresql://{user}:{bare}@{at}/nothing", '"nothing" does not exist'),
        ("postgresql://{user}:{bare}@{at}/{name}?sslmode=require", "does not support SSL"),
        ("postgresql://{user}:{bare}@{at}/{name}?sslmode=yes", "invalid sslmode"),
        ("postgresql://{user}:{bare}@{at}/{name}?ssl_mode=require", "only libpq's parameters"),
        ("postgresql://{user}@{at}/{name}?password=hunter2%zz", "The database URL must be"),
        ("postgresql://{user}:{bare}@{at}/postgres", "permission denied for schema public"),
    ],
)
def test_a_failure_names_its_cause_and_not_the_password(tmp_path, names, form, cause):
    with pytest.raises(StartupError, match=cause) as refusal:
        open_backend(ServerSettings(tmp_path, database=form.format(**names))).__enter__()
    assert "hunter2" not in "".join(traceback.format_exception(refusal.value))


def test_a_database_that_cannot_hold_every_name_is_refused(tmp_path, postgres):
    url = postgres.create_database(options="ENCODING LATIN1 LOCALE 'C'")
    with pytest.raises(StartupError, match="has the encoding LATIN1"):
        open_backend(ServerSettings(tmp_path, database=url)).__enter__()


def test_statements_are_not_compiled(postgres):
    url = postgres.create_database()
    postgres.execute(f"ALTER DATABASE {name_in(url)} SET jit = on")
    with closing(Database(url)) as db, db.read() as tx:
        assert tx.scalar(sa.text("SHOW jit")) == "off"


def test_without_the_driver_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "towerwatch_server.db.postgres", raising=False)
    monkeypatch.delattr(towerwatch_server.db, "postgres", raising=False)
    with pytest.raises(StartupError, match="with the `postgres` extra"):
        Database("postgresql://127.0.0.1/towerwatch")

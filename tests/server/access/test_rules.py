"""Every route has a rule, and is held to it."""

import re
import threading
from dataclasses import replace

import pytest
from fastapi.routing import iter_route_contexts

from tests.support.server import Api, listening, running_server
from towerwatch_server.access.rules import RULES
from towerwatch_server.app import build_app
from towerwatch_server.serve import HttpServer

ROUTES = {
    (method, route.path)
    for route in iter_route_contexts(build_app().routes)
    for method in route.methods - {"HEAD"}
}
ROLES = ("viewer", "member", "worker", "admin")

pytestmark = pytest.mark.xdist_group("rules")  # Or each process would collect the `answers`.


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    """The routes that let each role in, and those that let in a request without a token."""
    with running_server(tmp_path_factory.mktemp("rules"), auth=True, with_duties=False) as server:
        admitted = {}
        for role in (None, *ROLES):
            with Api(server.url, "", role and server.token(role)) as api:
                statuses = {
                    (method, path): api.request(method, re.sub("{.*?}", "0", path)).status_code
                    for method, path in ROUTES
                }
            refusal = 403 if role else 401
            admitted[role] = {route for route, status in statuses.items() if status != refusal}
    return admitted


def test_every_route_has_a_rule_and_every_rule_a_route():
    assert set(RULES) == ROUTES
    assert ("POST", "/api/2.0/mlflow/runs/log-batch") in ROUTES


@pytest.mark.heavy
def test_without_a_token_there_is_only_the_way_to_sign_in(answers):
    assert {path for _, path in answers[None]} == {
        *("/", "/icon.svg", "/assets/{name}"),
        *("/healthz", "/readyz", "/api/v1/openapi.json", "/api/v1/session"),
    }


@pytest.mark.heavy
def test_a_workers_token_does_only_a_workers_job(answers):
    protocol = {route for route in ROUTES if route[1].startswith("/api/worker/")}
    assert answers["worker"] - answers[None] == protocol
    assert not protocol & (answers["member"] | answers["viewer"])


@pytest.mark.heavy
def test_a_viewer_only_reads(answers):
    reading = re.compile(r"/search$|/series/(query|names)$|{rest:path}$")
    granted = answers["viewer"] - answers[None]
    assert granted == {
        (method, path)
        for method, path in answers["member"] - answers[None]
        if method == "GET" or reading.search(path)
    }


@pytest.mark.heavy
def test_a_member_does_all_but_work_and_manage_tokens(answers):
    assert answers["admin"] == ROUTES
    assert ROUTES - answers["member"] == {
        route for route in ROUTES if route[1].startswith(("/api/worker/", "/api/v1/tokens"))
    }


def test_a_route_without_a_rule_is_refused_even_where_no_token_is_required(sqlite_server):
    # Stopping this server must not end the shared one's claims and streams.
    http = HttpServer(replace(sqlite_server.backend, closing=threading.Event()))
    http.config.app.add_api_route("/forgotten", lambda: pytest.fail("it was called"))
    with listening(http) as url, Api(url, "") as api:
        assert "No rule" in api.read("/forgotten", 403)["detail"]


@pytest.mark.parametrize(
    "path", ["/api/v1/runs/", "//api/v1/runs", "/api/v1/%72uns", "/assets/..%2fapi/v1/runs", "/x"]
)
def test_another_spelling_of_a_path_needs_a_token_too(client, path):
    with client(path="").stream(
        "GET", client(path="").base_url.copy_with(raw_path=path.encode())
    ) as reply:
        assert reply.status_code == 401


def test_a_refusal_says_what_is_missing_in_the_senders_protocol(server, client):
    reply = client().get("/runs")
    assert reply.headers["www-authenticate"] == "Bearer"
    assert "TOWERWATCH_TOKEN" in reply.json()["detail"]

    viewer = server.token("viewer", "vic")
    assert client(viewer).write("/runs", {}, 403)["detail"] == (
        "This needs the role member or admin, and the token vic has viewer."
    )
    for token, status, code in ((None, 401, "UNAUTHENTICATED"), (viewer, 403, "PERMISSION_DENIED")):
        mlflow = client(token, "/api/2.0/mlflow")
        assert mlflow.write("/runs/create", {}, status)["error_code"] == code


def test_the_apis_description_names_the_roles(client):
    paths = client().read("/openapi.json")["paths"]
    assert paths["/api/v1/tokens"]["post"]["security"] == [{"token": ["admin"]}]
    assert paths["/api/v1/session"]["post"]["security"] == []
    putting = paths["/api/v1/runs/{id}/files/{name}"]["put"]
    assert putting["security"] == [{"token": ["admin"]}, {"token": ["member"]}]

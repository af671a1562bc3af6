"""The dashboard behind a path prefix, through a restart of its server, and in the dark."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.server import behind_prefix, listening, running_server
from tests.web.reading import BLUE, button, chart, downloaded, ink, link
from towerwatch_server.backend import open_backend
from towerwatch_server.serve import HttpServer

pytestmark = pytest.mark.heavy


@pytest.mark.slow
def test_pages_streams_and_downloads_work_under_a_prefix_that_the_server_is_not_told(
    page, server, submit, worker
):
    submit("net", epochs=3)
    attempt = worker.claim().start().epoch(0.5)
    with open_backend(server.backend.settings) as backend:
        http = HttpServer(backend)
        http.config.app = behind_prefix(http.config.app)
        with listening(http) as url:
            page.goto(f"{url}/prefix/")
            link(page, "net").click()
            expect(chart(page, "loss")).to_contain_text("val 0.5000 at step 4")
            attempt.epoch(0.25)
            expect(chart(page, "loss")).to_contain_text("val 0.2500 at step 8")
            assert downloaded(page, link(page, "Download best model"))[1] == b"model of net at 8"
            page.goto("about:blank")


def test_a_page_catches_up_after_an_outage_that_outlasted_its_events(
    page, tmp_path, allowed_errors
):
    allowed_errors.append("net::ERR_")
    home, settings = tmp_path / "restarted", {"with_duties": False}
    with running_server(home, **settings) as first:
        run = f"/runs/{first.api.write('/runs', {'name': 'script'})['id']}"
        first.api.log(run, "loss", [3], [1])
        page.goto(f"{first.url}/#{run[:14]}")  # an id's prefix will do
        expect(chart(page, "loss")).to_contain_text("3 at step 1")
    expect(page.get_by_role("alert")).to_contain_text("The server is not answering")
    expect(chart(page, "loss")).to_contain_text("3 at step 1")

    with running_server(home, **settings) as elsewhere:
        elsewhere.api.log(run, "loss", [2], [2])
        elsewhere.skip(3600)
        elsewhere.clean()

    with running_server(home, port=int(first.url.rpartition(":")[2]), **settings) as second:
        expect(chart(page, "loss")).to_contain_text("2 at step 2")
        expect(page.get_by_role("alert")).to_have_count(0)
        second.api.log(run, "loss", [1], [3])
        expect(chart(page, "loss")).to_contain_text("1 at step 3")


def test_a_page_says_so_while_the_server_fails_to_bring_it_up_to_date(page, track, allowed_errors):
    allowed_errors.append("status of 500")
    track("known")
    page.goto("/")
    expect(link(page, "known")).to_be_visible()
    page.route("**/api/v1/runs?*", lambda route: route.fulfill(status=500))
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(link(page, "known")).to_be_visible()


@pytest.mark.slow
def test_a_read_that_failed_is_tried_again_though_it_is_not_polled(
    page, api, submit, allowed_errors
):
    allowed_errors.append("status of 500")
    run = submit()
    api.write(f"{run}/files/notes.txt", method="PUT", content=b"text")
    page.route("**/files?*", lambda route: route.fulfill(status=500), times=1)
    page.goto(f"/#{run}")
    expect(link(page, "Files")).to_be_visible()


def test_the_theme_follows_the_system_until_one_is_chosen(page, api, track):
    api.log(run := track(), "loss", [1, 2])
    page.emulate_media(color_scheme="dark")
    page.goto(f"/#{run}")
    expect(page.locator("body")).to_have_css("background-color", re.compile(r"rgb\(\d\d,"))

    button(page, "Light theme").click()
    ink(chart(page, "loss"), BLUE)
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", re.compile(r"rgb\(2\d\d,"))


def test_the_first_page_loads_little_script_and_none_the_next_time(page):
    def sent():
        expect(link(page, "Runs")).to_be_visible()
        loaded = page.evaluate("performance.getEntriesByType('resource').map(e => e.toJSON())")
        [script] = (entry for entry in loaded if entry["name"].endswith(".js"))
        return script["transferSize"]

    page.goto("/")
    assert 0 < sent() < 250_000
    page.reload()
    assert sent() == 0

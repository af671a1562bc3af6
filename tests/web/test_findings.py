"""Findings arrive on a run's page and in the list, and their advice is one click from a fork."""

import math

import pytest
from playwright.sync_api import expect

from tests.support.fake_worker import log_point
from tests.web.reading import button, link, row
from towerwatch.wire.reports import Breakdown, Checkup

pytestmark = pytest.mark.heavy


def with_dead_stem(attempt, share, steps):
    points = [log_point(step) for step in steps]
    for point in points:
        point.statistics["activdead"] = [share, 0]
    attempt.report(*points, Checkup(step=steps[-1]))


def test_a_finding_comes_leads_to_its_layer_and_goes_quiet(page, submit, worker):
    run, attempt = submit(epochs=9), worker.claim().start().train(1)
    page.goto(f"/#{run}")
    panel = page.get_by_role("region", name="Findings")
    expect(link(page, "Layers")).to_be_visible()
    expect(panel).to_have_count(0)

    with_dead_stem(attempt, 1, [2, 3, 4])
    expect(panel).to_contain_text("100% of the units of stem/relu")
    expect(panel.get_by_role("button")).to_have_count(0)  # No change of spec would help.
    link(panel, "stem/relu").click()
    expect(page.get_by_role("combobox", name="Layer")).to_have_value("stem/relu")
    expect(row(page, "Activations", "stem/relu")).to_contain_text("Dead units")

    with_dead_stem(attempt, 0, [5, 6, 7])
    panel.get_by_text("No longer holding: Dead units").click()
    expect(panel.get_by_text("Steps 4 to 7")).to_be_visible()
    expect(row(page, "Activations", "stem/relu")).not_to_contain_text("Dead units")


def test_the_list_marks_a_broken_run_whose_advice_can_be_followed(
    page, api, submit, worker, allowed_errors
):
    run = submit("broken", epochs=9, optimizer={"learning_rate": 50})
    attempt = worker.claim().start().train(3, loss=lambda _: 0.25).epoch(0.5).train(9)
    facts = {"loss": math.nan, "examples": list(range(30, 42)), "affected": 12, "largest": 1e30}
    attempt.report(Breakdown(step=10, place="output", layers=["<b>stem</b>"], **facts))
    attempt.end("failed", "It broke.")
    [advised] = api.column(f"{run}/findings", "fork")
    rate = advised["spec"]["optimizer"]["learning_rate"]

    page.goto("/")
    link(row(page, "Runs", "broken"), "error Not finite").click()
    panel = page.get_by_role("region", name="Findings")
    expect(link(panel, "<b>stem</b>")).to_be_visible()
    expect(panel).to_contain_text(f"optimizer.learning_rate 50 → {rate}")
    expect(panel).to_contain_text("From step 4.")
    button(panel, "2 more").click()
    expect(link(panel, "41").locator("img")).not_to_have_js_property("naturalWidth", 0)

    allowed_errors.append("409")
    page.route("**/fork", lambda call: call.fulfill(status=409, json={"detail": "No."}), times=1)
    button(panel, "Fork with these changes").click()
    expect(panel.get_by_role("alert")).to_have_text("No.")
    button(panel, "Fork with these changes").click()
    expect(page.get_by_role("heading", name="broken-fork")).to_be_visible()
    expect(panel).to_have_count(0)
    fork = api.read(page.url.partition("#")[2])
    assert (fork["step"], fork["spec"]["optimizer"]["learning_rate"]) == (4, rate)

"""Findings arrive on a run's page and in the list, and their advice is one click from a fork."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.fake_examples import FakeLedger
from tests.support.fake_worker import log_point
from tests.web.reading import button, chart, link, row
from towerwatch.wire.reports import Breakdown, Checkup, MarginCounts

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
    mark = chart(page, "Heat map").get_by_title("Dead units", exact=True)
    expect(mark).to_have_count(1)

    with_dead_stem(attempt, 0, [5, 6, 7])
    panel.get_by_text("No longer holding: Dead units").click()
    expect(panel.get_by_text("Steps 4 to 7")).to_be_visible()
    expect(mark).to_have_count(0)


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
    button(panel, "5 more").click()
    last = panel.get_by_title("41.png")
    expect(last).to_have_text("class2")
    expect(last.locator("img")).not_to_have_js_property("naturalWidth", 0)
    last.click()  # The run has no record of its examples.
    expect(page.get_by_role("dialog", name="41.png")).to_contain_text("it has no history")
    page.go_back()

    allowed_errors.append("409")
    page.route("**/fork", lambda call: call.fulfill(status=409, json={"detail": "No."}), times=1)
    button(panel, "Fork with these changes").click()
    expect(panel.get_by_role("alert")).to_have_text("No.")
    button(panel, "Fork with these changes").click()
    expect(page.get_by_role("heading", name="broken-fork")).to_be_visible()
    expect(panel).to_have_count(0)
    fork = api.read(page.url.partition("#")[2])
    assert (fork["step"], fork["spec"]["optimizer"]["learning_rate"]) == (4, rate)


@pytest.mark.slow
def test_suspect_labels_lead_to_their_pictures(page, submit, worker):
    run, attempt = submit(epochs=4), worker.claim().start()
    ledger = FakeLedger(attempt)
    logits = np.eye(3)[ledger.labels("train")]
    logits[[7, 3]] = [[9, 0, 0], [0, 8, 0]]
    counts = {"agreed": [38] * 3, "doubted": [0] * 3, "contradicted": [4] * 3, "worst": [7, 3]}
    for epoch in (1, 2, 3):
        ledger.classified("train", logits, margins=MarginCounts(epochs=epoch, **counts))
        attempt.epoch(1 / epoch).report(Checkup(step=attempt.step))

    page.goto(f"/#{run}/details")
    finding = page.get_by_role("group", name="Suspect labels")
    finding.locator("summary").click()
    expect(finding.get_by_label("Labelled").get_by_role("link")).to_have_text(["class1", "class0"])
    assert_accessible(page)
    link(finding, "class0").click()
    expect(page.get_by_role("dialog", name="3.png")).to_contain_text("2 of 128")
    page.keyboard.press("Escape")
    expect(button(page, "Suspect labels")).to_have_attribute("aria-pressed", "true")

"""Runs are compared by their curves, their params, and the examples that they get right."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.fake_rivals import Rivals
from tests.web.reading import BLUE, ORANGE, button, chart, ink, link, row, table

pytestmark = pytest.mark.heavy


def comparing(*runs, view=""):
    return f"/#/compare?runs={','.join(run.removeprefix('/runs/') for run in runs)}{view}"


def sweep(api, track, count, names=("loss",)):
    """Run n has the value n throughout."""
    runs = []
    for n in range(count):
        params = {"rate": 10.0 ** (n % 3 - 4), "optimizer": ["adam", "sgd"][n % 2], "depth": 3}
        runs.append(track(f"run-{n}", params=params))
        series = [{"name": name, "steps": [1, 2, 3], "values": [n] * 3} for name in names]
        api.write(f"{runs[-1]}/metrics", {"series": series})
    return runs


def test_runs_are_added_overlaid_hidden_and_followed(page, api, track, submit, worker):
    queued, script = submit("<b>queued</b>"), track("script")
    attempt = worker.claim().start().train(4, lambda _: 1)
    api.log(script, "train/loss", [3, 3])
    page.goto(comparing(queued))
    page.get_by_label("Add or remove runs").fill("scr")
    button(page, "Add 1 run").click()
    button(page, "Done").press("Enter")
    page.mouse.move(0, 0)

    loss = chart(page, "train/loss")
    expect(loss).to_contain_text("<b>queued</b> 1 at step 4")
    expect(loss).to_contain_text("script 3 at step 2")
    expect(page.get_by_label("Verdict")).to_contain_text("No verdict for these two")
    assert ink(loss, BLUE)[1].max() < 0.2 < 0.8 < ink(loss, ORANGE)[1].min()
    assert_accessible(page)

    attempt.train(8, lambda _: 2)
    api.log(script, "train/loss", [math.nan], [3])
    expect(loss).to_contain_text("2 at step 8")
    expect(loss).to_contain_text("NaN at step 3 in script")
    button(page, "Epoch").click()
    expect(loss).to_contain_text("2 at epoch 2")
    expect(loss).to_contain_text("Left out: 1 run with no count of epochs.")

    page.get_by_label("Show script").uncheck()
    expect(loss).not_to_contain_text("Left out")
    button(page, "Remove <b>queued</b>").click()
    button(page, "Show them").click()
    link(page, "script").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("script")


def test_the_verdict_has_the_pictures_fixed_and_broken_and_can_be_turned_round(
    page, api, worker, allowed_errors
):
    allowed_errors.append("Failed to load resource")  # These data sets have no pixels.
    rivals = Rivals(api, worker)
    rivals.dataset(range(40), labels=0)
    a = rivals.classifier([1] * 20 + [0] * 20)
    b = rivals.classifier([0] * 39 + [2], seed=7)
    api.write(f"/runs/{b}", {"name": "rival"}, method="PATCH")
    page.goto(comparing(a[:8], b, view="&view=params"))

    verdict = page.get_by_label("Verdict")
    expect(verdict).to_contain_text("“rival” scores clearly higher")
    expect(verdict).to_contain_text(rivals.compare(a, b)["verdict"])
    expect(row(page, "Differences", "seed")).to_contain_text("7")
    expect(table(page, "Differences")).not_to_contain_text("batch_size")
    fixed = verdict.get_by_label("Fixed").get_by_role("link")
    expect(fixed).to_have_count(6)
    button(page, "Show more").click()
    expect(fixed).to_have_count(20)
    assert_accessible(page)

    button(page, "Swap A and B").click()
    expect(verdict).to_contain_text("B is worse than A")
    expect(verdict).to_contain_text("“rival” scores clearly higher")
    address = f"#/runs/{a}/examples?split=validation&epoch=1&example=43"
    expect(fixed).to_have_attribute("href", address)


def test_m10_of_a_hundred_runs_only_what_is_in_view_is_read(page, api, track):
    runs = sweep(api, track, 100)
    series = [{"name": f"layer/{n}", "steps": [1], "values": [n]} for n in range(2000)]
    api.write(f"{runs[0]}/metrics", {"series": series})
    requests = []
    page.on("request", lambda request: "/api/" in request.url and requests.append(request))

    def asked():
        bodies = [r.post_data_json for r in requests if r.url.endswith("/series/query")]
        return {name for body in bodies for name in body["names"]}

    page.goto(comparing(*runs))
    expect(chart(page, "loss")).to_contain_text("run-99 highest 99 at step 3")
    assert len(asked()) <= 8
    chart(page, "layer/50").scroll_into_view_if_needed()
    expect(chart(page, "layer/50")).to_contain_text("run-0 50 at step 1")
    assert "layer/25" not in asked()

    link(page, "Params and scores").click()
    expect(chart(page, "Scatter").get_by_role("link")).to_have_count(100)
    paths = {request.url.split("/api/v1")[1].split("?")[0] for request in requests}
    assert paths == {"/session", "/runs", "/series/names", "/series/query"}
    lists = [request.response().json() for request in requests if "/runs?" in request.url]
    assert max(len(run["summary"]) for reply in lists for run in reply["items"]) == 2


@pytest.mark.slow
def test_one_of_many_lines_is_read_by_pointer_or_keys_and_kept(page, api, track):
    runs = sweep(api, track, 11, ("loss", "gain"))
    page.goto(comparing(*runs))
    cursor, gain = chart(page, "loss").get_by_role("slider"), chart(page, "gain")
    cursor.click()
    expect(chart(page, "loss")).to_contain_text("3 to 9 of 11, highest first")
    expect(gain).to_contain_text("run-5 5 at step 2")
    expect(button(page, "Highlight run-5")).to_have_attribute("aria-pressed", "true")

    cursor.press("ArrowUp")
    cursor.press("Enter")
    page.reload()
    expect(gain).to_contain_text("run-6 6 at step 3")


@pytest.mark.slow
def test_params_are_sorted_and_scattered(page, api, track):
    runs = sweep(api, track, 6)
    api.log(runs[0], "loss", [math.nan], [4])
    page.goto(comparing(*runs, track("bare"), view="&view=params"))
    scatter, names = chart(page, "Scatter"), table(page, "Differences").get_by_role("rowheader")

    def centre(n):
        box = scatter.get_by_role("link", name=f"run-{n}:").bounding_box()
        return np.array([box["x"], box["y"]])

    expect(scatter).to_contain_text("rate is on a log scale. Left out: 1 run with no rate.")
    assert centre(1) == pytest.approx((centre(0) + centre(2)) / 2, abs=1)
    page.get_by_label("Param", exact=True).select_option("optimizer")
    page.get_by_label("Statistic").select_option("last")
    expect(scatter).to_contain_text("Left out: 1 run with no finite loss.")
    scatter.get_by_role("link", name="run-3:").hover()
    expect(scatter).to_contain_text("run-3 3 at sgd")

    for _ in range(2):
        button(page, "last loss").click()
    expect(names).to_have_text([f"run-{n}" for n in range(5, -1, -1)] + ["bare"])
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert_accessible(page)


@pytest.mark.slow
def test_segmenters_show_the_cases_that_gained_and_lost(page, api, worker, allowed_errors):
    allowed_errors.append("Failed to load resource")
    rivals = Rivals(api, worker)
    rivals.dataset(range(3))
    a = rivals.segmenter([[0.5, 0.5]] * 3)
    b = rivals.segmenter([[0.75, 0.75], [0.5, 0.5], [0.25, 0.25]])
    page.goto(comparing(a, b))
    expect(page.get_by_label("Verdict")).to_contain_text("Too few to tell")
    expect(page.get_by_label("Gained")).to_contain_text("A 0.500 B 0.750")
    lost = page.get_by_label("Lost").get_by_role("link")
    expect(lost).to_have_attribute("href", f"#/runs/{b}/cases?epoch=1&case=6")


@pytest.mark.slow
def test_runs_that_are_trashed_unknown_or_absent_are_told_of(page, api, track, allowed_errors):
    allowed_errors.append("404")
    (run,) = sweep(api, track, 1)
    api.write(run, method="DELETE")
    track("other")
    page.goto(comparing(run, "f" * 32))
    expect(page.get_by_label("Compared runs")).to_contain_text("in the trash")
    expect(chart(page, "loss")).to_contain_text("run-0 0 at step 3")
    button(page, "Leave out").click()
    button(page, "Remove run-0").click()
    expect(page.get_by_text("Choose runs to compare")).to_be_visible()
    page.get_by_role("checkbox", name="other").check()
    expect(page.get_by_text("No metrics yet")).to_be_visible()

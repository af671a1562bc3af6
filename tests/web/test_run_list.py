"""The run list: what it shows unasked, and searching, scrolling and acting on it."""

import math
import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.web.reading import button, chart, link, row, run_names, table
from towerwatch.wire.metrics import Points
from towerwatch.wire.reports import Metrics

pytestmark = pytest.mark.heavy


def tick(page, name):
    return page.get_by_role("checkbox", name=f"Select {name}", exact=True)


def headings(page):
    return table(page, "Runs").get_by_role("columnheader").get_by_role("button")


def confirm(page, name):
    button(page.get_by_role("dialog"), name).click()


def test_it_opens_with_states_reasons_scores_and_the_params_that_differ(page, submit, worker):
    submit("good", epochs=2, optimizer={"learning_rate": 0.01})
    worker.claim().start().finish(0.25, 0.75)
    submit("broken", epochs=2, optimizer={"learning_rate": 50})
    worker.claim().start().train(3).end("failed", "The loss was NaN at step 4.")
    submit("large", epochs=2, device="gpu")

    page.goto("/")

    good = ["succeeded", "8 / 8", "0.2500", "0.7500", "0.1250"]
    expect(row(page, "Runs", "good").get_by_role("cell")).to_contain_text(good)
    expect(row(page, "Runs", "broken")).to_contain_text("The loss was NaN at step 4.")
    expect(row(page, "Runs", "large")).to_contain_text("needs ")
    metrics = ["best val/loss", "last val/loss", "last train/loss"]
    params = ["optimizer learning_rate", "device"]
    expect(headings(page)).to_have_text(["Name", "State", "Steps", *metrics, *params, "Created"])
    tick(page, "good").check()
    assert_accessible(page)


@pytest.mark.slow
def test_a_first_run_appears_and_moves_on_without_a_reload(page, api, track):
    page.goto("/")
    expect(link(page, "Add a data set")).to_have_attribute("href", "#/datasets")

    run = track("fresh")
    api.log(run, "loss", [0.5])
    expect(row(page, "Runs", "fresh")).to_contain_text("0.5000")

    api.write(f"{run}/finish", {"state": "failed", "reason": "Out of disk."})
    expect(row(page, "Runs", "fresh")).to_contain_text("Out of disk.")


def test_the_address_holds_the_search_and_nan_sorts_last(page, api, track, allowed_errors):
    for name, loss in {"a-low": 0.1, "a-nan": math.nan, "a-high": 0.9, "b-mid": 0.5}.items():
        api.log(track(name), "val/loss", [loss])
    page.goto("/")

    page.get_by_label("Search runs").fill("a-")
    button(page, "last val/loss").click()
    expect(run_names(page)).to_have_text(["a-low", "a-high", "a-nan"])
    button(page, "last val/loss").press("Enter")
    expect(run_names(page)).to_have_text(["a-high", "a-low", "a-nan"])

    page.reload()
    expect(run_names(page)).to_have_text(["a-high", "a-low", "a-nan"])
    expect(page.get_by_label("Search runs")).to_have_value("a-")

    page.get_by_label("Filter").fill("metrics.`val/loss` < 0.3")
    page.keyboard.press("Enter")
    expect(run_names(page)).to_have_text(["a-low"])
    page.get_by_label("State").select_option("failed")
    expect(page.get_by_text("No run matches")).to_be_visible()

    allowed_errors.append("status of 422")
    page.get_by_label("Filter").fill("metrics.loss <")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("it ends too soon")
    link(page, "Clear the search and filters").click()
    expect(run_names(page)).to_have_count(4)
    expect(page.get_by_label("Filter")).to_have_value("")


def test_actions_on_a_range_say_which_runs_failed_and_why(page, api, track, allowed_errors):
    runs = {name: track(name) for name in "abcd"}
    page.goto("/")

    tick(page, "c").click()
    tick(page, "a").click(modifiers=["Shift"])
    ids = ",".join(runs[name][6:] for name in "cba")
    expect(link(page, "Compare")).to_have_attribute("href", f"#/compare?runs={ids}")
    button(page, "Cancel").click()
    api.write(f"{runs['b']}/finish")
    allowed_errors.append("status of 409")
    confirm(page, "Cancel runs")

    expect(page.get_by_role("alert")).to_contain_text("Cancelled: 2 runs. 1 failed.")
    expect(page.get_by_role("alert")).to_contain_text("b: The run's state is succeeded")
    assert api.column("/runs", "state") == ["running", "cancelled", "succeeded", "cancelled"]
    expect(page.get_by_role("checkbox", checked=True)).to_have_accessible_name("Select b")


@pytest.mark.slow
def test_runs_are_tagged_moved_paused_deleted_and_restored(page, api, submit, track):
    submit("a"), submit("b"), track("c")
    page.goto("/")

    def act(names, action):
        for name in names:
            tick(page, name).check()
        button(page.get_by_role("group", name="Selected runs"), action).click()

    act("abc", "Pause 2")
    expect(page.get_by_text("Asked to pause: 2 runs.")).to_be_visible()
    button(page, "Select none").click()
    act("a", "Resume")
    expect(row(page, "Runs", "queued")).to_have_count(1)

    act("ab", "Add tag")
    page.get_by_label("Tag", exact=True).fill("team's")
    page.get_by_label("Value (optional)").fill("it's")
    assert_accessible(page)
    confirm(page, "Add tag")
    expect(button(page, "team's: it's")).to_have_count(2)
    button(page, "team's: it's").first.click()
    expect(run_names(page)).to_have_text(["b", "a"])
    act("a", "Remove tag")
    page.get_by_label("Tag", exact=True).fill("team's")
    confirm(page, "Remove tag")
    expect(run_names(page)).to_have_text(["b"])

    page.get_by_label("Filter").fill("")
    act("bc", "Move")
    page.get_by_label("Project, old or new").fill("side")
    confirm(page, "Move")
    page.get_by_label("Project", exact=True).select_option("side")
    expect(run_names(page)).to_have_text(["c", "b"])

    act(["all"], "Delete")
    confirm(page, "Move to trash")
    expect(page.get_by_text("No run matches")).to_be_visible()
    link(page, "Trash").click()
    act("b", "Restore")
    expect(run_names(page)).to_have_text(["c"])
    act("c", "Delete for good")
    confirm(page, "Delete for good")
    expect(page.get_by_text("The trash is empty")).to_be_visible()
    assert api.column("/runs", "name") == ["b", "a"]


@pytest.mark.slow
def test_a_long_list_is_read_only_where_it_is_seen_and_keeps_its_place(page, track):
    for number in range(300):
        track(f"run-{number}")
    limits = []
    page.on("request", lambda sent: limits.extend(re.findall(r"/runs\?.*limit=(\d+)", sent.url)))
    page.goto("/")
    expect(table(page, "Runs")).to_have_attribute("aria-rowcount", "301")

    tick(page, "run-298").press("Space")
    page.keyboard.press("End")
    expect(tick(page, "run-0")).to_be_focused()
    assert run_names(page).count() < 40
    assert max(map(int, limits)) < 70
    for _ in range(3):
        page.keyboard.press("PageUp")
    expect(page.locator("input:focus")).to_be_in_viewport()
    name = page.locator("tr:focus-within").get_by_role("link").inner_text()
    page.keyboard.press("Shift+Space")
    expect(page.get_by_text(f"{299 - int(name[4:])} selected")).to_be_visible()
    expect(button(page, "Name")).to_be_in_viewport()

    place = link(page, name).bounding_box()
    track("newcomer"), track("another")
    expect(page.get_by_label("Count")).to_have_text("302 runs")
    assert link(page, name).bounding_box() == place

    expect(page).to_have_url(re.compile(f"row={301 - int(name[4:])}$"))
    link(page, name).click()
    expect(page.get_by_role("heading", name=name)).to_be_visible()
    page.go_back()
    expect(link(page, name)).to_be_in_viewport()
    expect(tick(page, name)).to_be_checked()
    button(page, "Name").click()
    expect(link(page, "another")).to_be_in_viewport()


@pytest.mark.slow
def test_m10_one_of_2000_metrics_is_found_for_a_column_and_a_filter(page, api, track):
    for name, value in {"low": 1, "high": 9}.items():
        names = ["val/accuracy", *(f"m{number}" for number in range(2000))]
        series = [{"name": each, "steps": [1, 2], "values": [value, 5]} for each in names]
        api.write(f"{track(name)}/metrics", {"series": series})
    replies = []
    page.on("requestfinished", lambda sent: "/api/" in sent.url and replies.append(sent))
    page.goto("/")
    expect(button(page, "last val/accuracy")).to_be_visible()

    def find(opener):
        button(page, opener).click()
        page.get_by_label("Find a metric").fill("1234")
        button(page, "metric m1234 2 runs").click()
        page.get_by_label("Value of m1234").select_option("highest")
        assert_accessible(page)

    find("Columns")
    button(page, "Remove Created").click()
    button(page, "Move max m1234 earlier").click()
    confirm(page, "Show these")
    expect(headings(page).nth(-2)).to_have_text("max m1234")
    find("Add filter")
    page.get_by_label("Comparison").select_option("is above")
    page.get_by_label("Value", exact=True).fill("8")
    confirm(page, "Apply filter")
    expect(page.get_by_label("Filter")).to_have_value("max.m1234 > 8")
    assert max(sent.sizes()["responseBodySize"] for sent in replies) < 10_000

    page.reload()
    expect(run_names(page)).to_have_text(["high"])
    expect(row(page, "Runs", "high").get_by_role("cell").nth(-2)).to_have_text("9")
    button(page, "Columns").click()
    button(page, "Choose them for me").click()
    expect(button(page, "Created")).to_be_visible()


@pytest.mark.slow
def test_the_time_that_a_run_still_needs_leaves_out_its_start_up(page, submit, worker):
    submit("net", max_steps=31)
    attempt, now = worker.claim().start(), math.ceil(time.time()) + 110
    losses = Points(name="train/loss", steps=[1, 11], values=[2, 1], times=[now - 10, now])
    attempt.report(Metrics(step=11, epoch=3, series=[losses]))
    page.clock.set_fixed_time(now)
    page.goto("/")
    expect(row(page, "Runs", "net").get_by_text("20s left", exact=True)).to_be_visible()
    link(page, "net").click()
    expect(page.get_by_text("about 20s left")).to_be_visible()


@pytest.mark.slow
def test_m7_any_name_is_shown_as_text_and_breaks_no_layout(page, api, track):
    markup, long = "<img src=x onerror=console.error('ran')>", "p" * 11_999 + "!"
    names = ["val/AR@100", "timing(s)/gen", "损失", "a/../b", markup]
    track("plain", params={"prompt": "short", "constructor": "Net"})
    run = track(markup, params={"prompt": long}, tags={markup: markup}, notes=markup)
    for value, name in enumerate(names, 11):
        api.log(run, name, [value])
    fits = "document.documentElement.scrollWidth <= innerWidth"

    page.goto("/")
    button(page, "last val/AR@100").click()
    expect(run_names(page)).to_have_text([markup, "plain"])
    assert page.evaluate(fits)

    link(page, markup).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(markup)
    for value, title in enumerate(["AR@100", *names[1:]], 11):
        expect(chart(page, title)).to_contain_text(f"{value} at step 1")

    link(page, "Details").click()
    expect(page.get_by_role("region", name="Params").get_by_role("definition")).to_have_text(long)
    expect(page.get_by_role("region", name="Tags").get_by_role("term")).to_have_text(markup)
    expect(page.locator("main img")).to_have_count(0)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate(fits)

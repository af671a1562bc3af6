"""The run list: what it shows unasked, and searching, sorting and paging it."""

import math

import pytest
from playwright.sync_api import expect

from tests.web.reading import button, chart, link, row, run_names, table

pytestmark = pytest.mark.heavy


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
    expect(row(page, "Runs", "large")).to_contain_text("GPU")
    expect(table(page, "Runs").locator("th.param")).to_have_text(
        ["optimizer learning_rate", "device"]
    )


def test_a_first_run_appears_and_moves_on_without_a_reload(page, api, track):
    page.goto("/")
    expect(page.get_by_text("towerwatch dataset add")).to_be_visible()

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


def test_pages_lead_forwards_and_back(page, track):
    for number in range(52):
        track(f"run-{number}")
    page.goto("/")

    link(page, "Next page").click()
    expect(run_names(page)).to_have_text(["run-1", "run-0"])
    page.reload()
    expect(page.get_by_text("Runs 51\N{EN DASH}52")).to_be_visible()
    link(page, "Previous page").click()
    expect(run_names(page)).to_have_count(50)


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
    assert table(page, "Runs").evaluate("table => table.offsetWidth <= innerWidth")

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

"""A classifier's hardest and most suspect examples, their histories, and their exports."""

import csv
import io
import math

import h5py
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.fake_examples import FakeLedger
from tests.web.reading import button, downloaded, link, table

pytestmark = pytest.mark.heavy


@pytest.fixture
def run(submit):
    return submit(epochs=3)


@pytest.fixture
def attempt(run, worker):
    return worker.claim().start()


@pytest.fixture
def record(attempt):
    """Ends an epoch in which the model is right, but for the logits given by index."""
    ledger = FakeLedger(attempt)

    def epoch(given):
        logits = np.eye(3)[np.arange(160) % 3]
        logits[list(given)] = list(given.values())
        with np.errstate(invalid="ignore"):
            ledger.classified("train", logits[:128])
            ledger.classified("validation", logits[128:])
        attempt.epoch(0.5)

    epoch({140: [5, 0, 0], 3: [0, 30, 0]})
    epoch({140: [2, 0, 0], 141: [0, 3, 0], 6: [0, 0, 4]})
    return epoch


def tiles(page):
    return page.get_by_role("list", name="Examples").get_by_role("button")


def test_the_hardest_come_first_each_with_its_history(page, run, record):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"/#{run}/examples")
    expect(tiles(page).first).to_have_text("class0 ✕ class1 90.9% loss 3.095")
    expect(tiles(page).locator(".loss-curve")).to_have_count(32)
    expect(tiles(page).first.locator("img")).to_have_css("image-rendering", "pixelated")
    assert sum("example-losses" in url for url in requests) == 1

    tiles(page).first.press("Enter")
    expect(page.get_by_role("dialog", name="141.png")).to_contain_text("1 of 32")
    page.keyboard.press("ArrowRight")
    rows = table(page, "History").locator("tbody tr")
    expect(rows).to_have_text(["2✕ class0 78.7%2.240-3.500", "1✕ class0 98.7%5.013-5"])
    assert page.url.endswith("?example=140")
    page.keyboard.press("Escape")
    expect(tiles(page).nth(1)).to_be_focused()

    record({150: [math.nan] * 3})
    expect(tiles(page).first).to_contain_text("loss NaN")
    expect(tiles(page).first.locator(".non-finite")).to_have_count(1)
    expect(table(page, "Loss by class").locator("tbody tr").first).to_have_text("class0NaN")


@pytest.mark.slow
def test_the_choice_is_in_the_address_and_in_the_exports(page, run, record):
    page.goto(f"/#{run}/examples")
    button(page, "Suspect labels").click()
    expect(tiles(page).first).to_have_attribute("title", "3.png")
    button(page, "Show more").click()
    expect(tiles(page)).to_have_count(96)

    page.get_by_label("Wrong only").check()
    button(table(page, "Loss by class"), "class1").click()
    expect(page.get_by_text("No such examples in epoch 2")).to_be_visible()
    page.get_by_label("Label", exact=True).select_option("class0")
    expect(tiles(page).first).to_have_attribute("title", "6.png")
    page.get_by_role("slider", name="Epoch").fill("1")
    page.reload()
    expect(page.get_by_role("heading", name="1 training example in epoch 1")).to_be_visible()
    assert_accessible(page)

    text = downloaded(page, link(page, "Download CSV"))[1].decode("utf-8-sig")
    assert [row["source"] for row in csv.DictReader(io.StringIO(text))] == ["3.png"]
    page.get_by_label("of every epoch").check()
    with h5py.File(io.BytesIO(downloaded(page, link(page, "Download HDF5"))[1])) as file:
        assert file["epoch"][:].tolist() == [1] * 128 + [2] * 128

    page.set_viewport_size({"width": 400, "height": 800})
    tiles(page).first.click()
    expect(table(page, "History")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert page.get_by_role("dialog").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert_accessible(page)


@pytest.mark.slow
def test_the_arrow_keys_run_past_the_end_of_a_page(page, run, record):
    page.goto(f"/#{run}/examples?split=train")
    tiles(page).nth(47).click()
    expect(page.locator(".tile")).to_have_count(96)
    for place in (48, 49, 50):
        expect(page.get_by_role("dialog")).to_contain_text(f"{place} of 128")
        page.keyboard.press("ArrowRight")


@pytest.mark.slow
def test_the_figures_outlive_the_pictures(page, api, run, attempt, record, allowed_errors):
    allowed_errors.append("404|409")
    attempt.finish()
    api.write("/datasets/shapes?force=true", method="DELETE")
    page.goto(f"/#{run}/examples?example=999")
    expect(page.get_by_role("dialog")).to_contain_text("has examples 0 to 159")
    button(page, "Close").click()
    expect(page.get_by_text("The data set has been deleted")).to_be_visible()
    expect(tiles(page).first).to_contain_text("No pictureclass0")

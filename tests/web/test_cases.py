"""A segmenter's cases, their slices, and its other tabs."""

import base64

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.fake_segmenter import add_volumes, score_epoch
from tests.support.volumes import case_of, phantom
from tests.web.reading import button, chart, downloaded, link, table

pytestmark = pytest.mark.heavy


@pytest.fixture
def run(api, worker, submit):
    """Case 2 is the worst until the last epoch, and the masks of the first are pruned."""
    scans = [phantom(seed, channels=2) for seed in range(3)]
    cases = [case_of(*scan) for scan in scans]
    add_volumes(api, worker, cases, train=1, classes=["background", "<i>bright</i>", "dark"])
    path = submit(dataset="scans", epochs=3, checkpoints={"keep_best": 1})
    attempt, masks = worker.claim().start(), [np.roll(mask, 1, axis=0) for _, mask in scans[1:]]
    for dice in (0.2, 0.3, 0.9):
        score_epoch(attempt, masks, [[0.5, float("nan")], [dice, dice]])
    attempt.end()
    return path


def test_the_viewer_opens_at_the_worst_and_the_address_holds_the_rest(api, page, run):
    def expect_layer(name, case, **params):
        png = api.get(f"{run}/examples/{case}/image", params=params).content
        address = "data:image/png;base64," + base64.b64encode(png).decode()
        expect(page.get_by_role("img", name=name).first).to_have_attribute("src", address)

    page.goto(f"/#{run}/cases")
    cases = table(page, "Cases")
    expect(cases.get_by_role("rowheader")).to_have_text(["<b>case_1</b>", "<b>case_2</b>"])
    expect(cases.get_by_role("row").nth(1)).to_contain_text("0.5000.500\N{EN DASH}0.500")
    expect(page.get_by_role("list", name="Legend")).to_contain_text("<i>bright</i>")
    expect_layer("Axial slice 3", 1, position=3)
    expect_layer("Prediction mask", 1, position=3, layer="prediction")

    button(cases, "<b>case_2</b>").click()
    button(page, "Coronal").click()
    page.keyboard.press("ArrowRight")
    page.get_by_label("Modality").select_option("t2")
    page.get_by_label("Show errors").check()
    page.reload()
    expect_layer("Coronal slice 5", 2, plane="coronal", position=5, modality="t2")
    expect_layer("Errors mask", 2, plane="coronal", position=5, layer="errors")

    page.set_viewport_size({"width": 400, "height": 800})
    page.get_by_role("slider", name="Epoch").fill("1")
    expect(chart(page, "Prediction")).to_contain_text("Pruned")
    expect(cases.get_by_role("rowheader").first).to_have_text("<b>case_2</b>")
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    button(page, "2").click()
    expect_layer("Errors mask", 2, plane="coronal", position=5, layer="errors", epoch=2)

    link(page, "Confusion").click()
    expect(page.get_by_text("30,160,000 of 31,200,500 foreground voxels right")).to_be_visible()
    expect(page.get_by_role("grid")).to_contain_text("99.9<0.10")
    button(page, "Counts").click()
    expect(page.get_by_role("grid")).to_contain_text("9B2M0")
    page.get_by_role("link", name="See the errors").click()
    expect(page.get_by_label("Show errors")).to_be_checked()


@pytest.mark.slow
def test_the_cases_are_sorted_and_stepped_through_by_keyboard(page, run):
    page.goto(f"/#{run}/cases")
    cases, viewer = table(page, "Cases"), page.get_by_role("region", name="Slices")
    button(cases, "<b>case_1</b>").press("ArrowDown")
    expect(viewer.get_by_role("heading")).to_have_text("<b>case_2</b>")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("img", name="Axial slice 4").first).to_be_visible()
    button(viewer, "Previous").press("Enter")
    expect(viewer.get_by_role("heading")).to_have_text("<b>case_1</b>")

    button(cases, "class dark").press("Enter")  # Case 1 does not have it.
    page.get_by_label("Opacity").press("Home")
    page.reload()
    expect(cases.get_by_role("rowheader")).to_have_text(["<b>case_2</b>", "<b>case_1</b>"])
    expect(page.get_by_role("img", name="Truth mask")).to_have_css("opacity", "0")
    assert_accessible(page)
    assert b"case_2" in downloaded(page, link(page, "Download CSV"))[1]


@pytest.mark.slow
def test_the_scores_outlive_the_data_set(api, page, run, allowed_errors):
    allowed_errors.append("404")
    api.write("/datasets/scans?force=true", method="DELETE")
    page.goto(f"/#{run}/cases")
    expect(page.get_by_text("Slices need the run")).to_be_visible()
    expect(table(page, "Cases").get_by_role("rowheader")).to_have_count(2)

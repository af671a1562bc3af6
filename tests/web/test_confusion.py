"""The confusion matrix, of few classes and of many, and the pictures behind its cells."""

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.metrics import confusion_matrix

from tests.support.accessibility import assert_accessible
from tests.support.fake_examples import FakeLedger
from tests.web.reading import ORANGE, button, table

pytestmark = pytest.mark.heavy


def chosen_cell(page):
    return page.get_by_role("region", name="Chosen cell")


def validate(ledger, mistaken):
    """`mistaken` has the wrong predictions by index. The higher its index, the higher a loss."""
    labels, first = ledger.labels("validation"), len(ledger.labels("train"))
    logits = np.eye(labels.max() + 1)[labels]
    for index, guess in mistaken.items():
        logits[index - first, guess] = index / 50
    ledger.classified("validation", logits)
    ledger.attempt.epoch(0.5, confusion_matrix(labels, logits.argmax(axis=1)).tolist())


def test_a_cell_opens_its_pictures_in_any_epoch(page, submit, worker):
    run, ledger = submit(epochs=4), FakeLedger(worker.claim().start())
    validate(ledger, {129: 1, 130: 0, 133: 0, 136: 0})
    page.goto(f"/#{run}/confusion")
    cells, opened = page.get_by_role("gridcell"), chosen_cell(page)
    scores = table(page, "Scores by class").locator("tbody tr").first.get_by_role("cell")
    expect(page.locator(".matrix tbody td")).to_have_text(["10", *"1037000", "11"])
    expect(scores).to_have_text(["0.769", "0.909", "0.833", "11"])
    expect(opened).to_contain_text("3 examples: 30.0% of the 10 so labelled, and 23.1% of the 13")
    expect(opened.get_by_role("listitem")).to_have_count(3)

    cells.filter(has_text="3").press("ArrowUp")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(opened.get_by_title("129.png").locator("img")).to_have_js_property("naturalWidth", 8)
    assert page.url.endswith("?label=class0&prediction=class1")
    assert_accessible(page)

    ledger.attempt.train_epoch()  # It is not validated, so the slider passes over it.
    validate(ledger, {})
    expect(page.get_by_text("Epoch 3: 32 of 32 right (100.0%)")).to_be_visible()
    expect(opened).to_contain_text("None in epoch 3")

    page.get_by_role("slider", name="Epoch").press("ArrowLeft")
    button(page, "% of truth").click()
    expect(page.get_by_role("grid")).to_contain_text("class130.070.00")
    button(page, "% of prediction").click()
    expect(page.get_by_role("grid")).to_contain_text("class123.187.50")
    opened.get_by_title("129.png").click()
    expect(page.get_by_role("dialog", name="129.png")).to_contain_text("Probabilities in epoch 1")


@pytest.mark.slow
def test_of_200_classes_the_worst_confusions_are_found_by_keyboard(page, api, submit, worker):
    worker.add_dataset(api, "many", count=800, classes=200, train=200)
    run, ledger = submit(dataset="many", epochs=1), FakeLedger(worker.claim().start())
    others = {index: index - 199 for index in range(220, 240)}
    validate(ledger, others | {204: 150, 404: 150, 604: 150, 390: 7, 590: 7})
    page.goto(f"/#{run}/confusion")
    opened, search = chosen_cell(page), page.get_by_label("Find a class")
    expect(opened.get_by_role("heading")).to_have_text("class4 taken for class150")
    expect(page.get_by_role("grid").get_by_role("rowheader")).to_have_count(12)
    expect(table(page, "Scores by class").locator("tbody tr").first).to_have_text(
        "class4\N{EN DASH}0.0000.0003"
    )

    search.focus()
    for key in ("Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(opened.get_by_title("590.png")).to_be_visible()
    assert_accessible(page)
    search.fill("class39")
    expect(opened.get_by_role("heading")).to_have_text("class38 taken for class39")
    expect(page.get_by_role("grid").get_by_role("rowheader")).to_have_count(3)

    button(page, "All 200").click()
    picture = page.get_by_role("img", name="Confusion matrix")
    pixel = "c => [...c.getContext('2d').getImageData(150, 4, 1, 1).data.slice(0, 3)]"
    assert picture.evaluate(pixel) == pytest.approx(ORANGE, abs=2)
    cell = picture.bounding_box()["width"] / 200
    picture.click(position={"x": 151.5 * cell, "y": 4.5 * cell})  # A near miss will do.
    expect(page.get_by_text("class4 taken for class150: 3 of 3")).to_be_visible()
    expect(opened.get_by_role("listitem")).to_have_count(3)

    page.set_viewport_size({"width": 400, "height": 800})
    button(page, "Most confused").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


@pytest.mark.slow
def test_a_cell_without_pictures_says_why(page, api, submit, worker, track):
    unwatched, tracked = submit(watch={"examples": False}), track()
    worker.claim().start().epoch(0.5, [[6, 2, 0], [4, 4, 0], [0, 0, 8]])
    page.goto(f"/#{unwatched}/confusion")
    expect(chosen_cell(page)).to_contain_text("watch.examples: false")

    body = {"step": 1, "classes": ["<b>cat</b>", "a&b"], "matrix": [[1, 3], [2, 2]]}
    api.write(f"{tracked}/confusion", body, method="PUT")
    page.goto(f"/#{tracked}/confusion?label=a%26b&prediction=<b>cat</b>")
    expect(chosen_cell(page).get_by_role("heading")).to_have_text("a&b taken for <b>cat</b>")
    expect(chosen_cell(page)).to_contain_text("sends only its counts")

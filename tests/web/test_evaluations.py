"""A checkpoint is scored on a data set's split without a terminal."""

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.web.reading import button, row, table

pytestmark = pytest.mark.slow


def test_the_test_split_is_offered_scored_and_deleted(page, api, submit, worker):
    run = submit(epochs=2)
    worker.claim().start().finish(0.2, 0.4)
    splits = {"train": 128, "test": 32}
    counts = {"train": [43, 43, 42], "test": [11, 11, 10]}
    worker.add_dataset(api, "held-out", splits=splits, class_counts=counts)
    page.goto(f"/#{run}/checkpoints?use=evaluate")
    expect(page.get_by_text("its scores flatter it")).to_be_visible()

    page.get_by_role("combobox", name="Data set").select_option("held-out@1")
    button(page, "Evaluate epoch 1").click()
    expect(page.get_by_role("status", name="The evaluation")).to_have_text("queued")
    worker.claim().evaluate().end()
    expect(row(page, "Evaluations", "held-out@1, test")).to_contain_text("0.5000")
    expect(page.get_by_label("Scores", exact=True)).to_contain_text("accuracy0.5000")
    expect(table(page, "Scores by class")).to_be_visible()
    expect(page.get_by_role("img", name="1.png")).not_to_have_js_property("naturalWidth", 0)
    assert_accessible(page)

    chosen = page.get_by_role("region", name="Chosen cell").get_by_role("heading")
    page.get_by_title("class0 taken for class0").click()
    expect(chosen).to_contain_text("class0 taken for class0")
    page.get_by_label("Find a class").fill("class1")
    expect(chosen).to_contain_text("class1 taken for class0")

    button(page, "Delete evaluation").click()
    button(page, "Delete for good").click()
    expect(table(page, "Evaluations")).to_have_count(0)


def test_a_data_set_of_other_classes_is_refused_by_name(page, api, submit, worker, allowed_errors):
    allowed_errors.append("status of 422")
    run = submit(epochs=1)
    worker.claim().start().finish()
    worker.add_dataset(api, "pets", names=["cat", "dog", "hen"])
    page.goto(f"/#{run}/checkpoints?use=evaluate&dataset=pets")
    button(page, "Evaluate epoch 1").click()
    expect(page.get_by_role("alert")).to_contain_text("cat")

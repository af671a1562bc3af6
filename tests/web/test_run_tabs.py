"""The confusion matrix and log of a run."""

import pytest
from playwright.sync_api import expect

from tests.web.reading import ORANGE, downloaded, link, table

pytestmark = pytest.mark.heavy


def test_every_tab_of_a_waiting_run_says_when_it_will_fill(page, submit):
    page.goto(f"/#{submit(device='gpu')}")
    waits = {
        "Confusion": "after the first validation",
        "Layers": "after the first",
        "Checkpoints": "once training starts",
        "Log": "once a worker takes the run",
        "Charts": "from the first training step",
    }
    for tab, text in waits.items():
        link(page, tab).click()
        expect(page.get_by_text(text)).to_be_visible()


def test_the_matrix_follows_the_latest_epoch_and_goes_back(page, submit, worker):
    run = submit(epochs=4)
    attempt = worker.claim().start().epoch(0.9, [[6, 2, 0], [4, 4, 0], [0, 0, 8]])
    page.goto(f"/#{run}/confusion")
    cells = table(page, "Confusion matrix").locator("tbody td")
    scores = table(page, "Scores by class").locator("tbody tr").first.get_by_role("cell")
    expect(cells).to_have_text(list("620440008"))
    expect(scores).to_have_text(["0.600", "0.750", "0.667", "8"])

    attempt.train_epoch()  # It is not validated, so the slider passes over it.
    attempt.epoch(0.5, [[8, 0, 0], [1, 7, 0], [0, 0, 8]])
    expect(page.get_by_text("Epoch 3: 23 of 24 right (95.8%)")).to_be_visible()

    page.get_by_role("slider", name="Epoch").press("ArrowLeft")
    page.get_by_label("Per cent").check()
    expect(cells).to_have_text(["75.0", "25.0", "0", "50.0", "50.0", "0", "0", "0", "100"])


def test_a_matrix_of_many_classes_is_a_picture_that_can_be_read(page, api, submit, worker):
    classes = worker.add_dataset(api, "many", classes=40)["classes"]
    run = submit(dataset="many", epochs=1)
    matrix = [[9 * (truth == guess) for guess in range(40)] for truth in range(40)]
    matrix[4][30] = 3
    worker.claim().start().epoch(0.5, matrix)

    page.goto(f"/#{run}/confusion")
    picture = page.get_by_role("img", name="Confusion matrix")
    pixel = "c => [...c.getContext('2d').getImageData(30, 4, 1, 1).data.slice(0, 3)]"
    cell = picture.bounding_box()["width"] / 40
    picture.hover(position={"x": 30.5 * cell, "y": 4.5 * cell})
    expect(page.get_by_text(f"3 of 12 {classes[4]} taken for {classes[30]}")).to_be_visible()
    assert picture.evaluate(pixel) == pytest.approx(ORANGE, abs=2)


def test_the_log_grows_as_text_and_keeps_to_its_end(page, submit, worker):
    run = submit()
    page.goto(f"/#{run}/log")
    attempt = worker.claim().start()
    log = page.get_by_role("log")

    attempt.log("损失 <b>one</b>\n")
    expect(log).to_contain_text("损失 <b>one</b>")
    attempt.log("two\n")
    expect(log).to_contain_text("from step 0. 损失 <b>one</b> two")

    attempt.log("".join(f"line {number}\n" for number in range(30_000)))
    expect(log).to_contain_text("line 29999")
    expect(page.get_by_text("are in the download")).to_be_visible()
    assert log.evaluate("box => box.scrollHeight - box.scrollTop - box.clientHeight") < 8
    assert "<b>one</b>" in downloaded(page, link(page, "Download log"))[1].decode()

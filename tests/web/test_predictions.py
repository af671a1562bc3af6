"""Files dropped on a checkpoint are predicted, and the results can be read again."""

import io
import tarfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.fake_segmenter import add_volumes, score_epoch, segment
from tests.support.volumes import case_of, phantom
from tests.web.reading import button, downloaded, link, table

MARKUP = "<b>rosé.png"


def picture():
    file = io.BytesIO()
    Image.new("RGB", (640, 480), "red").save(file, "PNG")
    return {"name": MARKUP, "mimeType": "image/png", "buffer": file.getvalue()}


def text(name, content=b"words"):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def drop(page, *files):
    page.get_by_label("or click to choose them").set_input_files(list(files))


def job_state(page):
    return page.get_by_role("status", name="The prediction")


def results(page):
    return page.get_by_role("list", name="Results").get_by_role("listitem")


@pytest.mark.heavy
def test_pictures_are_classified_reopened_exported_and_deleted(page, api, submit, worker):
    run = submit(epochs=2)
    worker.claim().start().finish(0.2, 0.4)
    page.goto(f"/#{run}/checkpoints")
    drop(page, picture(), text("notes.txt"))
    expect(job_state(page)).to_have_text("queued")
    [made] = api.items(f"{run}/predictions")
    assert (made["epoch"], made["id"] in page.url) == (1, True)
    expect(page.get_by_text(made["state_reason"])).to_be_visible()

    attempt = worker.claim()
    with tarfile.open(fileobj=io.BytesIO(attempt.fetch(attempt.job.upload))) as sent:
        assert sent.getnames() == [MARKUP, "notes.txt"]
    attempt.predict(MARKUP, "notes.txt").end()
    first, second, third = attempt.job.model.classes
    ranked = f"{MARKUP}{second}50.0%{first}25.0%{third}25.0%"
    expect(results(page)).to_have_text([ranked, "notes.txtIt is text."])
    expect(results(page).locator("img")).to_have_js_property("naturalWidth", 320)
    assert_accessible(page)

    page.reload()
    expect(results(page).locator("img")).to_have_js_property("naturalWidth", 320)
    assert b"It is text." in downloaded(page, link(page, "Download CSV"))[1]
    button(page, "Delete prediction").click()
    button(page, "Delete for good").click()
    expect(table(page, "Predictions")).to_have_count(0)
    assert not list(api.items(f"{run}/predictions"))


@pytest.mark.slow
def test_another_checkpoint_a_failure_and_a_long_list(page, api, submit, worker):
    run = submit(epochs=2)
    worker.claim().start().finish(0.2, 0.4)
    page.set_viewport_size({"width": 400, "height": 800})
    page.goto(f"/#{run}/checkpoints?prediction=gone")
    expect(page.get_by_text("This run has no such prediction")).to_be_visible()
    drop(page, text("empty.png", b""))
    expect(page.get_by_role("alert")).to_contain_text("empty.png is empty")

    drop(page, text("many.zip"))
    expect(job_state(page)).to_have_text("queued")
    worker.claim().predict(*(f"{n}.png" for n in range(70))).end()
    expect(results(page)).to_have_count(60)
    expect(page.get_by_text("The server does not keep the files")).to_be_visible()

    page.get_by_label("Checkpoint to use").select_option("Epoch 2")
    drop(page, text("notes.txt"))
    expect(job_state(page)).to_have_text("queued")
    worker.claim().predict("notes.txt").end("failed", "No picture could be read.")
    expect(page.get_by_text("No picture could be read.")).to_be_visible()
    assert api.column(f"{run}/predictions", "epoch") == [2, 1]

    link(page, "many.zip").click()
    button(page, "Show more").click()
    expect(results(page)).to_have_count(70)
    assert page.evaluate("document.documentElement.scrollWidth") == 400


@pytest.mark.slow
def test_a_scan_has_its_structures_and_its_mask(page, api, submit, worker):
    scans = [phantom(seed) for seed in range(2)]
    add_volumes(api, worker, [case_of(*scan) for scan in scans], train=1)
    run = submit(dataset="scans", epochs=1)
    score_epoch(worker.claim().start(), [scans[1][1]], [[0.5, 0.5]]).end()
    page.goto(f"/#{run}/checkpoints")
    drop(page, text("a.nii.gz"), text("b.nii.gz"))
    expect(job_state(page)).to_have_text("queued")

    attempt = worker.claim()
    segment(attempt, 0, "a.nii.gz", b"a mask")
    structures = table(page, "Structures in a.nii.gz").get_by_role("cell")
    expect(structures).to_have_text(["0", "0", "1", "not found"])
    assert downloaded(page, link(page, "Download mask")) == ("a_mask.nii.gz", b"a mask")
    segment(attempt, 1, "b.nii.gz")
    expect(results(page).last).to_have_text("b.nii.gzIt is text.")
    assert_accessible(page)

"""Adding data sets, looking into them, and deleting them."""

import io
import tarfile

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.fake_segmenter import add_volumes
from tests.support.fake_worker import FakeWorker
from tests.support.server import running_server
from tests.support.volumes import case_of, phantom
from tests.web.reading import button, link, row, until
from towerwatch.wire import reports
from towerwatch.wire.datasets import DatasetProblem
from towerwatch.wire.limits import Limits

ARCHIVE = {"name": "pets.tar.gz", "mimeType": "application/gzip", "buffer": b"an archive"}
FILES = {
    "pets/cat/empty.png": b"",
    "pets/cat/block.png": b"b" * 512,
    f"pets/猫 é/{'long' * 40}.png": b"a long name",
    # More than a browser lists at a time.
    **{f"pets/dog/{number}.png": bytes([number]) for number in range(120)},
}


@pytest.fixture
def folder(tmp_path):
    for name, data in {**FILES, "pets/.git/config": b"hidden"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    return tmp_path / "pets"


def drop(page, target, path):
    """As the desktop does it. A script's own drop event cannot hold a folder."""
    box = target.bounding_box()
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
        session.send("Input.dispatchDragEvent", event)


def imported(page, worker):
    button(page, "Import").click()
    expect(page.get_by_text("The import is waiting")).to_be_visible()
    return worker.claim()


def unpacked(attempt):
    with tarfile.open(fileobj=io.BytesIO(attempt.fetch(attempt.job.upload))) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def samples(page):
    return page.get_by_role("region", name="Samples").locator("li:has(img)")


@pytest.mark.heavy
def test_a_dropped_folder_is_imported_shown_and_trained_on(page, api, server, folder):
    page.goto("/#/datasets")
    drop(page, page.get_by_text("Drop a folder"), folder)
    page.get_by_label("Name").fill("<b>50% é?")
    attempt = imported(page, FakeWorker(server.url))
    assert unpacked(attempt) == FILES

    problem = DatasetProblem(file="<i>.png", kind="not_a_picture", message="It is empty.")
    attempt.report(reports.Progress(fraction=0.5), reports.Problems(problems=[problem]))
    expect(page.get_by_text("importing, 50.0%")).to_be_visible()
    attempt.import_pictures(count=12, train=9, names=["<b>cat", "dog", "fox"])
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>50% é?")
    expect(row(page, "Classes", "dog").get_by_role("cell")).to_have_text(["3", "1", ""])
    expect(row(page, "Problems", "<i>.png")).to_contain_text("It is empty.")
    expect(samples(page)).to_have_count(9)
    button(page, "<b>cat").click()
    button(page, "validation").click()
    expect(samples(page)).to_have_count(1)
    expect(samples(page).get_by_role("img")).to_have_js_property("naturalWidth", 8)
    assert_accessible(page)

    link(page, "Train on it").click()
    button(page, "Queue run").click()
    page.wait_for_url("**/#/runs/*")
    assert api.column("/runs", "dataset") == ["<b>50% é?@1"]
    link(page, "<b>50% é?@1").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("<b>50% é?")


@pytest.mark.heavy
def test_an_import_that_awaits_its_upload_offers_no_second_one(page, api):
    held = []
    page.route("**/uploads?*", lambda route, _request: held.append(route))
    page.goto("/#/datasets")
    page.get_by_label("Drop a folder").set_input_files(ARCHIVE)
    page.get_by_label("Name").fill("mine")
    button(page, "Import").click()
    link(page, "Queue").click()
    link(page, "Data sets").click()

    expect(page.get_by_text("The import will start when the upload ends.")).to_be_visible()
    expect(page.get_by_label("Name")).to_have_count(0)
    held[0].continue_()
    expect(page.get_by_role("rowheader")).to_contain_text("mine")
    assert api.column("/datasets", "name") == ["mine"]


@pytest.mark.slow
def test_a_picked_folder_is_packed_alike(page, server, folder):
    page.goto("/#/datasets")
    with page.expect_file_chooser() as choosing:
        button(page, "Choose a folder…").click()
    choosing.value.set_files(folder)
    assert unpacked(imported(page, FakeWorker(server.url))) == FILES


@pytest.mark.slow
def test_options_are_mended_without_a_second_upload(page, server, allowed_errors):
    allowed_errors.append("status of 422")
    worker, uploads = FakeWorker(server.url), []
    page.on("request", lambda request: "/uploads?" in request.url and uploads.append(request))
    page.goto("/#/datasets?spacing=1,1&label_map=4:+3")
    page.get_by_label("Drop a folder").set_input_files(ARCHIVE)

    button(page, "Import").click()
    expect(page.get_by_label("Spacing")).to_have_attribute("aria-invalid", "true")
    assert_accessible(page)
    page.get_by_label("Spacing").fill("1, 1, 2.5")
    imported(page, worker).end("failed", "Name the `mask`.")
    expect(page.get_by_role("alert")).to_have_text("Name the mask.")
    button(page, "Try again with other options or files").click()
    page.get_by_label("Mask").fill("lesion")

    options = imported(page, worker).job.options
    assert (options.spacing, options.label_map, options.mask) == ([1, 1, 2.5], {4: 3}, "lesion")
    assert page.url.endswith("/datasets/pets@2")
    assert len(uploads) == 1


@pytest.mark.slow
def test_an_upload_outlasts_its_page_and_can_be_stopped(page, api):
    page.route("**/uploads?*", lambda _: None)  # It is never answered.
    page.goto("/#/datasets")
    page.get_by_label("Drop a folder").set_input_files(ARCHIVE)
    button(page, "Import").click()
    link(page, "Queue").click()
    link(page, "Data sets").click()

    with page.expect_event("requestfailed", lambda request: "/uploads?" in request.url):
        button(page, "Stop").click()
    expect(page.get_by_text("Drop a folder")).to_be_visible()
    assert not list(api.items("/datasets"))


@pytest.mark.slow
def test_a_path_says_why_it_waits_and_is_stopped(page, api, worker):
    page.goto("/#/datasets")
    button(page, "Use a path on a worker").click()
    page.get_by_label("Path", exact=True).fill("/data/birds/")
    page.keyboard.press("Enter")

    expect(page.get_by_role("status")).to_contain_text("/data/birds")
    button(page, "Stop the import").click()
    button(page, "Stop and delete").click()
    expect(page.get_by_role("rowheader")).to_have_text(["shapes@1"])
    assert api.column("/datasets", "name") == ["shapes"]


@pytest.mark.slow
def test_deleting_what_a_run_used_takes_force(page, api, worker, submit, allowed_errors):
    allowed_errors.append("status of 409")
    submit(epochs=1)
    worker.claim().start().finish()
    worker.add_dataset(api)
    page.goto("/#/datasets/shapes")
    link(page, "version 1").click()
    expect(link(page, "version 1")).to_have_attribute("aria-current", "page")
    until(page, "() => [...document.images].every((image) => image.complete)")

    button(page, "Delete").click()
    button(page, "Delete for good").click()
    expect(page.get_by_role("alert")).to_contain_text("Runs trained on shapes@1")
    page.get_by_label("Force it").check()
    button(page, "Delete for good").click()
    expect(page.get_by_role("rowheader")).to_have_text(["shapes@2"])


@pytest.mark.slow
def test_scans_are_shown_under_their_masks(page, api, worker):
    add_volumes(api, worker, [case_of(*phantom(seed)) for seed in range(3)], train=2)
    page.goto("/#/datasets/scans@1?plane=coronal")

    pictures = samples(page).locator("img")
    expect(pictures).to_have_count(4)
    expect(pictures.last).not_to_have_js_property("naturalWidth", 0)
    assert "plane=coronal" in pictures.last.get_attribute("src")
    assert_accessible(page)
    page.get_by_label("Masks").uncheck()
    expect(pictures).to_have_count(2)


@pytest.mark.heavy
def test_a_file_that_would_be_refused_is_not_sent(page, tmp_path):
    with running_server(tmp_path / "small", limits=Limits(upload_bytes=5)) as small:
        # Sent, it would get a 413, and that is an error in the console.
        page.goto(f"{small.url}/#/datasets")
        page.get_by_label("Drop a folder").set_input_files(ARCHIVE)
        expect(page.get_by_role("alert")).to_contain_text("pets.tar.gz has 10 B")
        expect(page.get_by_role("alert")).to_contain_text("upload_bytes")
        page.goto("about:blank")

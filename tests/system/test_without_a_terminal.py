"""The whole job in a browser, on a real server and worker, with markup in every name."""

import hashlib

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import browser_page
from tests.support.cluster import Cluster
from tests.support.pictures import class_folders
from tests.support.real_pictures import digits
from tests.web.reading import button, chart, downloaded, link, row, state

pytestmark = pytest.mark.heavy
TRAINING_MS = 300_000  # It only ends a hang.


def markup(name):
    return f"<img src=x onerror=console.error(1)>{name}"


def test_upload_submit_watch_open_a_cell_fork_compare_and_download(tmp_path):
    with Cluster(tmp_path) as cluster, browser_page(base_url=cluster.url) as page:
        cluster.start_worker()
        upload(page)
        first = submit_and_watch(page)
        open_a_cell(page, cluster.api, first)
        second = fork(page)
        compare(page, cluster.api, first, second)

        page.goto(f"/#{second}")
        _, model = downloaded(page, link(page, "Download best model"))
        [best] = (one for one in cluster.api.items(f"{second}/checkpoints") if one["best"])
        assert hashlib.sha256(model).hexdigest() == best["sha256"]

        link(page, "Runs").click()
        expect(row(page, "Runs", markup("fork"))).to_contain_text("succeeded")
        assert_accessible(page)


def upload(page):
    pixels, labels = digits(train=600)["train"]
    archive = class_folders(pixels, [markup(label % 3) for label in labels])
    page.goto("/#/datasets")
    file = {"name": "digits.zip", "mimeType": "application/zip", "buffer": archive}
    page.get_by_label("Drop a folder").set_input_files(file)
    page.get_by_label("Name", exact=True).fill(markup("digits"))
    button(page, "Import").click()
    expect(row(page, "Classes", markup(2))).to_be_visible(timeout=TRAINING_MS)
    expect(page.get_by_role("heading", level=1)).to_have_text(markup("digits"))
    assert_accessible(page)


def submit_and_watch(page):
    link(page, "Train on it").click()
    page.get_by_label("Name", exact=True).fill(markup("first"))
    page.get_by_label("Epochs", exact=True).fill("1")
    expect(page.get_by_role("figure", name="YAML")).to_contain_text("epochs: 1")
    assert_accessible(page)
    button(page, "Queue run").click()
    return watch(page, markup("first"))


def watch(page, name):
    """The page is never reloaded, so all that it shows has come live."""
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(state(page)).to_contain_text("succeeded", timeout=TRAINING_MS)
    expect(chart(page, "loss")).to_contain_text("val")
    assert_accessible(page)
    return page.url.partition("#")[2]


def open_a_cell(page, api, run):
    confusion = api.read(f"{run}/confusion")
    place = confusion["matrix"][0].index(max(confusion["matrix"][0]))
    link(page, "Confusion").click()
    page.get_by_role("grid").locator("tbody td").nth(place).click()

    cell = {"label": markup(0), "prediction": markup(place)}
    worst = api.read(f"{run}/examples", split="validation", sort="loss", **cell)["items"][0]
    picture = page.get_by_role("region", name="Chosen cell").get_by_title(worst["source"])
    expect(picture.locator("img")).to_have_js_property("naturalWidth", 8)
    assert_accessible(page)


def fork(page):
    button(page, "Fork").click()
    page.get_by_label("Name").fill(markup("fork"))
    page.get_by_label("Epochs in all").fill("8")
    assert_accessible(page)
    button(page, "Queue fork").click()
    button(page, "Open the fork").click()
    return watch(page, markup("fork"))


def compare(page, api, *runs):
    link(page, "Compare").click()
    a, b = (run.removeprefix("/runs/") for run in runs)
    verdict = api.read("/comparisons", a=a, b=b)["verdict"]
    expect(page.get_by_label("Verdict")).to_contain_text(verdict)
    expect(chart(page, "val/loss")).to_contain_text(markup("fork"))
    assert_accessible(page)

"""The Details tab shows what a run started from, as soon as its worker reports it."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.fake_worker import ENVIRONMENT, LAYERS
from towerwatch.wire.reports import FileWritten, Started
from towerwatch.wire.warm_start import Fresh, Loaded, WarmStart

pytestmark = pytest.mark.heavy


def test_the_sample_and_the_starting_weights_appear_without_a_reload(page, submit, worker):
    run = submit(init={"hub": "timm/resnet18.a1_in1k"}, input={"augment": ["rotate", "blur"]})
    page.goto(f"/#{run}/details")
    expect(page.get_by_role("region", name="Spec")).to_be_visible()

    report = WarmStart(
        origin="<b>weights</b>.h5",
        loaded=[Loaded(name="stem/kernel", source="conv1.weight")],
        fresh=[Fresh(name="head/kernel", cause="new_head", message="3 classes, not 1000")],
        unused=[],
    )
    Image.new("L", (60, 20)).save(sheet := io.BytesIO(), "PNG")
    attempt = worker.claim()
    facts = {"environment": ENVIRONMENT, "layers": LAYERS, "variables": [], "inexact_reasons": []}
    file = FileWritten(name="augmented.png", file=attempt.put(sheet.getvalue()))
    attempt.report(Started(warm_start=report, **facts), file, attempt.checkpoint_report())

    weights = page.get_by_role("region", name="Starting weights")
    expect(weights).to_contain_text("Loaded 1 of 2 variables from <b>weights</b>.h5")
    expect(weights.get_by_text("3 classes, not 1000")).to_be_visible()
    weights.get_by_text("Loaded (1)").click()
    expect(weights.get_by_text("conv1.weight")).to_be_visible()
    pictures = page.get_by_role("region", name="Training pictures")
    expect(pictures).to_contain_text("augmentation (rotate, blur)")
    expect(pictures.get_by_role("img")).to_have_js_property("naturalWidth", 60)

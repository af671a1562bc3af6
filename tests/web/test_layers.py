"""The Layers tab maps the whole model with no click, and charts any layer with one."""

import io
import math

import h5py
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.server.insights.long_log import store_long_log
from tests.support.accessibility import assert_accessible
from tests.support.fake_worker import log_point
from tests.web.reading import chart, downloaded, link
from towerwatch.wire.reports import Breakdown, Histograms
from towerwatch.wire.weight_stats import Histogram

LOWEST, HIGHEST, STRIPE = (68, 1, 84), (253, 231, 37), (217, 43, 4)


def reading(page):
    return page.get_by_role("status", name="Reading")


def cells(page):
    return page.get_by_role("application", name="by layer and step")


def colours(page, across, down):
    """Those around a place on the map, which is given as shares of its sides."""
    picture = Image.open(io.BytesIO(cells(page).screenshot())).convert("RGB")
    x, y = int(across * picture.width), int(down * picture.height)
    return {colour for _, colour in picture.crop((x - 3, y - 3, x + 3, y + 3)).getcolors()}


def with_gradients(step, *norms):
    point = log_point(step)
    point.statistics.update({"gradnorms": list(norms), "activdead": [0.25, 0]})
    return point


@pytest.mark.heavy
def test_the_map_follows_the_run_and_is_read_by_keyboard(page, submit, worker):
    run = submit(epochs=3)
    attempt = worker.claim().start()
    attempt.report(with_gradients(1, 100, 1, 7))
    page.goto(f"/#{run}/layers?layer=pool")
    expect(page.get_by_text("pool has no statistics")).to_be_visible()
    expect(page.get_by_text("No histograms yet")).to_be_visible()

    attempt.report(with_gradients(2, math.nan, 10, 8))
    expect(reading(page)).to_have_text("Stands out: stem/kernel NaN")
    expect(page.get_by_role("group", name="Colours")).to_contain_text("NaN or ∞log scale1 10 100")
    assert colours(page, 0.25, 0.25) == {HIGHEST}
    assert colours(page, 0.25, 0.75) == {LOWEST}
    assert STRIPE in colours(page, 0.75, 0.25)
    assert_accessible(page)

    page.get_by_label("Biases").check()
    for key in ("PageDown", "Home", "Enter"):
        cells(page).press(key)
    expect(reading(page)).to_have_text("head/bias 7 at step 1")
    expect(chart(page, "Weight norm")).to_contain_text("2,012 at step 2 min 1,012")

    page.get_by_label("Statistic").select_option("Dead units")
    page.reload()
    expect(reading(page)).to_have_text("Stands out: stem/relu 25.0%")
    expect(page.get_by_role("combobox", name="Layer")).to_have_value("head/bias")
    _, data = downloaded(page, link(page, "Download weight-stats.h5"))
    with h5py.File(io.BytesIO(data)) as file:
        assert list(file["steps"]) == [1, 2]


@pytest.mark.slow
def test_the_layer_that_stands_out_opens_with_its_histograms(page, submit, worker):
    def histograms(*finite):
        return [Histogram(low=-n, high=n, counts=[n] + [0] * 63) for n in finite]

    run = submit()
    taken = Histograms(step=2, weights=histograms(36, 12, 3), gradients=histograms(36, 7, 3))
    worker.claim().start().report(with_gradients(2, 2, 0.002, 1e-9), taken)
    page.set_viewport_size({"width": 400, "height": 800})
    page.goto(f"/#{run}/layers")

    expect(reading(page)).to_contain_text("head/kernel 0.002000 1000\N{MULTIPLICATION SIGN} below")
    expect(chart(page, "Weights")).to_contain_text("-12 to 12")
    expect(chart(page, "Gradients")).to_contain_text("-7 to 7 5 not finite")
    assert page.evaluate("document.documentElement.scrollWidth") == 400

    cells(page).hover(position={"x": 5, "y": 5})
    expect(reading(page)).to_have_text("stem/kernel 2 at step 2")
    cells(page).click(position={"x": 5, "y": 5})
    expect(chart(page, "Weights")).to_contain_text("-36 to 36")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("points", "told"),
    [([], "broke down before its first reading"), ([1], "at step 3, after the last reading")],
)
def test_a_breakdown_that_no_reading_saw_is_explained(page, submit, worker, points, told):
    run, attempt = submit(), worker.claim().start()
    facts = {"loss": math.nan, "examples": [1], "affected": 1, "largest": 1e30}
    broke = Breakdown(step=3, place="output", layers=["stem"], **facts)
    attempt.report(*map(log_point, points), broke)
    attempt.end("failed", "It broke.")
    page.goto(f"/#{run}/layers")
    expect(page.get_by_text(told)).to_be_visible()


@pytest.mark.slow
def test_a_resnet_with_a_long_log_fits_one_screen(page, server, track):
    run = track()
    store_long_log(server.backend, run, points=5000, histogram_count=1)
    page.goto(f"/#{run}/layers")
    expect(chart(page, "Heat map")).to_contain_text("the median over steps 4,996 to 5,000")
    assert cells(page).bounding_box()["height"] < 500

    page.get_by_label("Show peaks").check()
    expect(chart(page, "Heat map")).to_contain_text("the peak of about 50 readings")
    cells(page).press("Home")
    expect(reading(page)).to_contain_text("at steps 1 to 50")

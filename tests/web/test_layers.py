"""The Layers tab names what stands out with no click, and charts any layer with one."""

import io

import h5py
import pytest
from playwright.sync_api import expect

from tests.support.fake_worker import log_point
from tests.web.reading import button, chart, downloaded, link, row
from towerwatch.wire.reports import Histograms
from towerwatch.wire.weight_stats import Histogram

pytestmark = pytest.mark.heavy


def test_each_statistic_is_in_its_place_and_follows_the_run(page, submit, worker):
    run = submit(epochs=3)
    attempt = worker.claim().start().train(1)
    page.goto(f"/#{run}/layers?layer=pool")
    head = row(page, "Tensors", "head/kernel").get_by_role("cell")
    expect(head).to_have_text(["1,041", "1,051", "1,011"])
    expect(page.get_by_text("pool has no statistics")).to_be_visible()
    expect(page.get_by_text("No histograms yet")).to_be_visible()

    point = log_point(2)
    point.statistics.update({"activzeros": [0.5, 0], "activdead": [0.25, 0]})
    attempt.report(point)
    activation = row(page, "Activations", "stem/relu").get_by_role("cell")
    expect(activation).to_have_text(["25.0%", "50.0%", "2,060"])
    button(page, "head/bias").click()
    expect(chart(page, "Gradient norm")).to_contain_text("2,042 at step 2 min 1,042")

    _, data = downloaded(page, link(page, "Download weight-stats.h5"))
    with h5py.File(io.BytesIO(data)) as file:
        assert list(file["steps"]) == [1, 2]


def test_the_layer_that_stands_out_opens_with_its_histograms(page, submit, worker):
    run, point = submit(), log_point(2)
    point.statistics.update({"gradnorms": [2, 0.002, 1e-9], "activdead": [0.25, 0]})

    def histograms(*finite):
        return [Histogram(low=-n, high=n, counts=[n] + [0] * 63) for n in finite]

    taken = Histograms(step=2, weights=histograms(36, 12, 3), gradients=histograms(36, 7, 3))
    worker.claim().start().report(point, taken)
    page.set_viewport_size({"width": 400, "height": 800})
    page.goto(f"/#{run}/layers")

    gradients = chart(page, "Gradient norm by layer")
    expect(gradients).to_contain_text("head/kernel 0.002000 1000\N{MULTIPLICATION SIGN} below")
    expect(chart(page, "Dead units by layer")).to_contain_text("stem/relu 25.0%")
    expect(chart(page, "Weights")).to_contain_text("-12 to 12")
    expect(chart(page, "Gradients")).to_contain_text("-7 to 7 5 not finite")
    assert page.evaluate("document.documentElement.scrollWidth") == 400

    chart(page, "Update ÷ weight by layer").locator(".bar").first.click()
    expect(chart(page, "Weights")).to_contain_text("-36 to 36")

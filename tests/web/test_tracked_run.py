"""A tracked run's page shows what its script has sent, and nothing that it has not."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.heavy


def test_its_matrices_and_layers_appear_as_they_are_sent(page, api, track):
    run = track()
    page.goto(f"/#{run}")
    tabs = page.get_by_role("navigation", name="Run", exact=True).get_by_role("link")
    expect(tabs).to_have_text(["Charts", "Details"])

    for step, matrix in ((10, [[1, 3], [2, 2]]), (20, [[4, 0], [1, 3]])):
        body = {"step": step, "classes": ["cat", "dog"], "matrix": matrix}
        api.write(f"{run}/confusion", body, method="PUT")
    point = {
        "step": 20,
        "tensors": {"out/kernel": [2, 2]},
        "statistics": {"norms": [2], "updateratios": [0.01]},
        "weights": [{"low": -1, "high": 1, "counts": [4] + [0] * 63}],
    }
    api.write(f"{run}/weight-stats", point, method="PUT")
    api.write(f"{run}/finish")

    tabs.get_by_text("Confusion").click()
    expect(page.get_by_role("heading", name="Epoch 2: 7 of 8 right")).to_be_visible()
    page.get_by_role("slider").fill("1")
    expect(page.get_by_role("heading", name="Epoch 1: 3 of 8 right")).to_be_visible()

    tabs.get_by_text("Layers").click()
    statistics = page.get_by_label("Statistic").get_by_role("option")
    expect(statistics).to_have_text(["Update ÷ weight", "Weight norm"])
    expect(page.get_by_role("figure", name="Weights", exact=True)).to_be_visible()
    expect(page.get_by_text("Gradient")).to_have_count(0)

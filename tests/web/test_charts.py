"""Charts show what was logged, however odd, and follow a run as it goes."""

import math

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import watched_page
from tests.web.reading import BLUE, RED, button, chart, ink, link, row, state

pytestmark = pytest.mark.heavy


def test_m1_non_finite_values_are_marked_where_they_were(page, api, track):
    run = track()
    values = [1.0 + step % 2 for step in range(101)]
    values[25], values[50], values[75], values[100] = math.nan, math.inf, -math.inf, math.nan
    api.log(run, "loss", values, range(101))
    api.log(run, "nothing", [math.nan])

    page.goto("/")
    expect(row(page, "Runs", "script")).to_contain_text("NaN")
    link(page, "script").click()

    loss = chart(page, "loss")
    for text in ("NaN first at step 25", "+∞ at step 50", "\N{MINUS SIGN}∞ at step 75", "max 2"):
        expect(loss).to_contain_text(text)
    across, up = ink(loss, RED)
    assert set(np.rint(across[up > 0.9] * 8)) == {2, 4, 8}
    assert set(np.rint(across[up < 0.1] * 8)) == {6}
    expect(chart(page, "nothing")).to_contain_text("NaN at step 1")


def test_m8_one_spike_in_a_million_is_drawn_even_when_smoothed(page, api, track):
    run = track()
    values = np.random.default_rng(0).random(1_000_000)
    values[700_001] = 50
    for start in range(0, len(values), 250_000):
        steps = range(start, start + 250_000)
        api.log(run, "loss", values[steps].tolist(), steps)
    api.log(run, "sparse", list(range(300)), range(0, 300_000, 1000))

    with page.expect_response("**/series/query") as reply:
        page.goto(f"/#{run}")
    lengths = {item["name"]: len(item["steps"]) for item in reply.value.json()["items"]}
    assert lengths["sparse"] == 300
    assert lengths["loss"] <= 1200

    loss = chart(page, "loss")
    across, up = ink(loss, BLUE)
    assert across[up > 0.85] == pytest.approx(0.7, abs=0.01)
    assert (up > 0.85).any()

    page.get_by_label("Smoothing").fill("0.99")
    assert ink(loss, BLUE)[1].max() < 0.5
    across, up = ink(loss, (153, 199, 224), tolerance=40)  # the measured curve, now faint
    assert (abs(across[up > 0.85] - 0.7) < 0.01).any()

    area = loss.locator(".u-over").bounding_box()
    page.mouse.move(area["x"] + area["width"] * 0.1, area["y"] + 50)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] * 0.2, area["y"] + 50, steps=3)
    expect(loss).to_contain_text("max 50")
    page.mouse.up()
    expect(loss).not_to_contain_text("max 50")
    button(page, "Reset zoom").click()
    expect(loss).to_contain_text("max 50")


def test_m9_two_crashes_leave_one_clean_curve_and_readable_tails(page, submit, worker):
    run = submit(max_steps=1200)
    attempt = worker.claim().start().train(500, lambda _: 1).checkpoint()
    page.goto(f"/#{run}")
    loss = chart(page, "loss")

    for tail in (7, 9):
        attempt.train(1000, lambda _, tail=tail: tail)
        expect(loss).to_contain_text(f"{tail} at step 1,000 min 1, max {tail}")
        attempt.end("crashed", "Killed.")
        expect(state(page)).to_have_text("queued")
        attempt = worker.claim(wait=30).start()
        expect(loss).to_contain_text("1 at step 500 min 1, max 1")

    attempt.train(1200, lambda _: 2).end()
    expect(state(page)).to_have_text("succeeded")
    expect(loss).to_contain_text("2 at step 1,200 min 1, max 2")

    link(page, "Details").click()
    expect(row(page, "Attempts", "Attempt 2")).to_contain_text("crashed Killed.")
    link(page, "Attempt 2").click()
    expect(loss).to_contain_text("9 at step 1,000 min 9, max 9")


def test_a_chart_follows_new_late_and_oversized_batches(page, api, track):
    run = track()
    page.goto(f"/#{run}")
    expect(page.get_by_text("No metrics yet")).to_be_visible()
    loss = chart(page, "loss")

    api.log(run, "train/loss", [5, 4], [10, 20])
    expect(loss).to_contain_text("train 4 at step 20 min 4, max 5")
    api.log(run, "train/loss", [8], [15])
    expect(loss).to_contain_text("train 4 at step 20 min 4, max 8")
    # The event for so large a batch carries only its last point.
    api.log(run, "train/loss", [3] * 1500 + [99] + [3] * 1500, range(21, 3022))
    expect(loss).to_contain_text("train 3 at step 3,021 min 3, max 99")

    api.write(f"{run}/finish")
    expect(state(page)).to_have_text("succeeded")
    api.log(run, "train/loss", [2], [4000])
    api.log(run, "val/loss", [6], [4000])
    expect(loss).to_contain_text("train 2 at step 4,000")
    expect(loss).to_contain_text("val 6 at step 4,000")


@pytest.mark.slow
def test_extreme_steps_and_values_are_drawn(page, api, track):
    run = track()
    series = {
        "far": ([1], [2**53 - 1]),
        "negative": ([-3, 0, 2], [-5, -4, 2**31]),
        "huge": ([-1.7e308, 1.7e308], [1, 2]),
        "vast": ([5e-324, 1, 1.7e308], [1, 2, 3]),
        "flat": ([1e16, 1e16 + 2], [1, 2]),
        "stacked": (np.linspace(1, 2, 30_000).tolist(), [0] * 30_000),
    }
    for name, (values, steps) in series.items():
        api.log(run, name, values, steps)
    for view in ("", "?log=1&smooth=0.5"):
        page.goto(f"/#{run}{view}")
        for name, (_, steps) in series.items():
            expect(chart(page, name)).to_contain_text(f"at step {steps[-1]:,}")
            ink(chart(page, name), BLUE)
    expect(chart(page, "negative")).to_contain_text("Linear: it has values of 0 or less.")


def test_m10_only_the_charts_in_view_are_read(page, api, track):
    run = track()
    series = [{"name": f"layer/{n}", "steps": [1], "values": [n]} for n in range(2000)]
    api.write(f"{run}/metrics", {"series": series})
    asked = set()

    def note(request):
        if request.url.endswith("/series/query"):
            asked.update(request.post_data_json["names"])

    page.on("request", note)
    page.goto(f"/#{run}")
    expect(chart(page, "layer/5")).to_contain_text("5 at step 1")
    assert 6 <= len(asked) <= 12

    chart(page, "layer/50").scroll_into_view_if_needed()
    expect(chart(page, "layer/50")).to_contain_text("50 at step 1")
    assert "layer/25" not in asked
    chart(page, "layer/59").scroll_into_view_if_needed()
    expect(chart(page, "layer/119")).to_be_attached()
    page.get_by_label("Find a metric").fill("1999")
    expect(chart(page, "layer/1999")).to_contain_text("1,999 at step 1")


def test_the_keyboard_moves_one_cursor_and_zooms_by_epoch(page, submit, worker):
    run = submit(epochs=9)
    worker.claim().start().train(8, float).checkpoint().end("crashed")
    worker.claim(wait=30).start().train(15, lambda step: math.nan if step == 12 else step).epoch(7)
    page.goto(f"/#{run}")
    button(page, "Epoch").click()
    loss = chart(page, "loss")
    expect(loss).to_contain_text("val 7 at epoch 4")
    expect(loss).to_contain_text("NaN at epoch 3")
    across, up = ink(loss, RED)
    assert across[up > 0.9].mean() == pytest.approx(2.75 / 3.75, abs=0.01)
    across, up = ink(loss, (92, 102, 117), tolerance=30)  # the restart's dashes
    assert across[up > 0.9].mean() == pytest.approx(1.75 / 3.75, abs=0.01)

    for key in ("Home", "ArrowRight", "ArrowRight"):
        loss.get_by_role("slider").press(key)
    expect(loss).to_contain_text("train 3 at epoch 0.75")
    loss.get_by_role("slider").press("+")
    expect(loss).to_contain_text("train 3 at epoch 0.75 min 2, max 9")
    expect(page.get_by_text("Epochs 0.5 to 2.38")).to_be_visible()
    assert_accessible(page)
    loss.get_by_role("slider").press("0")
    expect(loss).to_contain_text("max 15")


@pytest.mark.slow
def test_a_finger_zooms_by_time_and_all_charts_follow_it(server, browser, api, track):
    run = track(started_at="1970-01-01T00:00:00Z")
    ramp = {"steps": [0] * 601, "values": list(range(601)), "times": list(range(601))}
    api.write(f"{run}/metrics", {"series": [{"name": name, **ramp} for name in ("a", "b")]})
    with watched_page(browser, base_url=server.url, has_touch=True) as page:
        page.goto(f"/#{run}?x=time")
        cursor, other = chart(page, "a").get_by_role("slider"), chart(page, "b")
        expect(other).to_contain_text("600 at 10m")
        area, screen = cursor.bounding_box(), page.context.new_cdp_session(page)

        def swipe(first, *rest):
            for kind, share in (("touchStart", first), *(("touchMove", each) for each in rest)):
                finger = {"x": area["x"] + area["width"] * share, "y": area["y"] + 50}
                screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
            screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        swipe(0.25)
        expect(other).to_contain_text("150 at 2m 30s")
        swipe(0.2005, 0.3, 0.4995)
        expect(other).to_contain_text("min 120, max 300")
        button(page, "Epoch").click()  # A tap so soon may only end the swipe's fling.
        expect(other).to_contain_text("This run has no count of epochs yet.")

"""Steering a run from its page: pause, resume, cancel, delete, pin, fork and download."""

import json

import pytest
from playwright.sync_api import expect

from tests.web.reading import button, chart, downloaded, link, lose_one_reply, row, run_names, state

pytestmark = pytest.mark.heavy


def test_pause_resume_and_cancel_reach_the_worker(page, submit, worker):
    run = submit(epochs=5)
    attempt = worker.claim().start().epoch(0.5)
    page.goto(f"/#{run}")

    button(page, "Pause").click()
    expect(page.get_by_text("Pausing:")).to_be_visible()
    assert attempt.heartbeat() == "pause"
    attempt.end("interrupted")
    button(page, "Resume").click()
    expect(state(page)).to_have_text("queued")
    attempt = worker.claim().start()
    expect(state(page)).to_have_text("running")

    button(page, "Cancel").click()
    page.keyboard.press("Escape")
    expect(button(page, "Cancel")).to_be_focused()
    assert attempt.heartbeat() is None
    button(page, "Cancel").click()
    button(page, "Cancel run").click()
    expect(page.get_by_text("Cancelling:")).to_be_visible()
    assert attempt.heartbeat() == "cancel"
    attempt.end("interrupted")
    expect(state(page)).to_have_text("cancelled")
    expect(button(page, "Pause")).to_have_count(0)


def test_a_run_goes_to_the_trash_comes_back_and_goes_for_good(page, api, track, allowed_errors):
    run = track("doomed")
    page.goto(f"/#{run}")

    for way_out in ("Restore", "Delete for good"):
        button(page, "Delete").click()
        button(page, "Move to trash").click()
        expect(page.get_by_text("This run is in the trash.")).to_be_visible()
        link(page, "Runs").click()
        link(page, "Trash").click()
        expect(run_names(page)).to_have_text(["doomed"])
        link(page, "doomed").click()
        button(page, way_out).click()
    assert api.read(run)["deleted_at"]

    allowed_errors.append("status of 404")
    button(page.get_by_role("dialog"), "Delete for good").click()
    expect(page.get_by_text("The trash is empty")).to_be_visible()
    api.read(run, expect=404)
    page.goto(f"/#{run}")
    expect(link(page, "Go to the runs")).to_be_visible()


def test_checkpoints_are_pinned_and_downloaded(page, api, submit, worker):
    run = submit("net", epochs=4, checkpoints={"keep_best": 1, "metric": "val/loss"})
    attempt = worker.claim().start().epoch(0.9)
    page.goto(f"/#{run}/checkpoints")

    button(row(page, "Checkpoints", "Epoch 1"), "Pin").click()
    expect(button(page, "Pinned")).to_be_visible()
    attempt.finish(0.2, 0.3, 0.4)
    expect(page.get_by_role("rowheader")).to_have_text(
        ["Epoch 4", "Epoch 3", "Epoch 2 best", "Epoch 1"]
    )

    best = downloaded(page, link(page, "Download best model"))
    assert best == ("model.keras", b"model of net at 8")
    third = row(page, "Checkpoints", "Epoch 3")
    assert downloaded(page, link(third, "model.keras"))[1] == b"model of net at 12"
    assert json.loads(downloaded(page, link(third, "card.json"))[1])["origin"]["epoch"] == 3

    button(page, "Pinned").click()
    expect(page.get_by_role("dialog")).to_contain_text("deleted for good")
    assert api.column(f"{run}/checkpoints", "epoch") == [1, 2, 3, 4]
    button(page, "Unpin").click()
    expect(row(page, "Checkpoints", "Epoch 1")).to_have_count(0)


def test_a_fork_is_refused_with_the_reason_and_then_queued(
    page, api, submit, worker, allowed_errors
):
    allowed_errors += ["status of 422", "ERR_FAILED"]
    run = submit(epochs=2, schedule={"name": "constant"})
    worker.claim().start().finish(0.2, 0.4)
    page.goto(f"/#{run}")

    button(page, "Fork").click()
    page.get_by_label("Name").fill("longer")
    page.get_by_label("Learning rate").clear()
    page.get_by_label("Learning rate").press_sequentially("0,25")
    button(page, "Queue fork").click()
    expect(page.get_by_label("Learning rate")).to_be_focused()
    page.get_by_label("Learning rate").fill("0.25")
    page.get_by_label("Epochs in all").fill("1")
    button(page, "Queue fork").click()
    expect(page.get_by_role("alert")).to_contain_text("the checkpoint is already at step 4")

    page.get_by_label("Epochs in all").fill("6")
    page.get_by_label("Other changes").fill('{"seed": 7}')
    lose_one_reply(page, "**/fork")
    button(page, "Queue fork").click()
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    button(page, "Queue fork").click()
    expect(page.get_by_role("dialog")).to_contain_text("learning rate of 0.2500")
    button(page, "Open the fork").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("longer")
    expect(chart(page, "loss")).to_contain_text("val 0.2000 at step 4")
    spec = api.read(page.url.partition("#")[2])["spec"]
    assert (spec["epochs"], spec["seed"]) == (6, 7)
    assert api.column("/runs", "name") == ["longer", "run"]

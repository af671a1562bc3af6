"""The tabs of a run that waits, and its log."""

import pytest
from playwright.sync_api import expect

from tests.web.reading import downloaded, link

pytestmark = pytest.mark.heavy


def test_every_tab_of_a_waiting_run_says_when_it_will_fill(page, submit):
    page.goto(f"/#{submit(device='gpu')}")
    waits = {
        "Confusion": "after the first validation",
        "Examples": "No validation examples yet",
        "Layers": "after the first",
        "Checkpoints": "once training starts",
        "Log": "once a worker takes the run",
        "Charts": "from the first training step",
    }
    for tab, text in waits.items():
        link(page, tab).click()
        expect(page.get_by_text(text)).to_be_visible()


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

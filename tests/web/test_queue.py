"""Who holds which GPU, and why each run waits."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.fake_worker import FakeWorker
from tests.web.reading import link, row

pytestmark = pytest.mark.heavy


def test_it_says_who_waits_and_who_holds_each_gpu(page, server, api, worker, submit):
    rig = FakeWorker(server.url, "rig", gpus=2, unavailable={1: "Another program uses it."})
    spec = {"dataset": "shapes", "device": "gpu", "epochs": 3}
    api.write("/runs", {"name": "<b>holder", "submitter": "kim", "spec": spec})
    rig.claim().start().epoch(0.5)
    submit("large", device="gpu", towers=4)

    page.goto("/")
    link(page, "Queue").click()

    expect(row(page, "Queue", "large")).to_contain_text(api.column("/queue", "reason")[0])
    devices = page.get_by_role("region", name="rig").get_by_role("definition")
    held = re.compile("<b>holder.*4 / 12.*kim, started")
    expect(devices).to_have_text([held, "Another program uses it.", "Free"])
    assert_accessible(page)

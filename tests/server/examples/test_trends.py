"""Many examples' losses over the epochs, in one request."""

import math

import numpy as np
import pytest

from tests.server.examples.conftest import MOSTLY_ON_SQLITE
from tests.support.fake_examples import FakeLedger

pytestmark = MOSTLY_ON_SQLITE


def test_they_come_in_the_order_asked_for_with_the_epochs_that_met_them(api, run, recorder):
    path = f"{run}/example-losses"
    named = {"index": 13, "source": "13.png", "split": "train", "label": "class1"}
    assert api.read(path, index=13)["items"] == [named | {"epochs": [], "losses": []}]

    recorder.epoch(logits={140: [math.nan] * 3}).epoch(missed=[13]).epoch()
    indices = [159, 13, 127, 13, 140]
    *found, spoiled = api.read(path, index=indices)["items"]
    assert [one["split"] for one in found] == ["validation", "train", "train", "train"]
    for index, one in zip(indices[:-1], found, strict=True):
        assert one["epochs"] == ([1, 3] if index == 13 else [1, 2, 3])
        expected = [recorder.item(index, epoch)["loss"] for epoch in one["epochs"]]
        assert one["losses"] == pytest.approx(expected, rel=1e-5)
    assert spoiled["losses"][0] == "NaN"

    assert "0 to 159" in api.read(path, 404, index=[3, 160])["detail"]
    for asked in ([], [0] * 257):
        assert list(api.refused(path, method="GET", params={"index": asked})) == ["index"]


@pytest.mark.slow
def test_a_long_run_is_thinned_but_keeps_its_first_and_latest_epochs(api, submit, worker):
    run, attempt = submit(spec={"epochs": 70}), worker.claim().start()
    ledger = FakeLedger(attempt)
    for _ in range(70):
        ledger.classified("train", np.zeros((128, 3)))
        attempt.train_epoch()
    epochs = api.read(f"{run}/example-losses", index=5)["items"][0]["epochs"]
    assert (len(epochs), epochs[0], epochs[-1], max(np.diff(epochs))) == (60, 1, 70, 2)


@pytest.mark.slow
def test_they_outlive_the_data_set(api, run, recorder):
    recorder.epoch().ledger.attempt.finish()
    api.write("/datasets/shapes?force=true", method="DELETE")
    assert api.read(f"{run}/example-losses", index=5)["items"][0]["epochs"] == [1]

"""examples.csv and examples.h5."""

import csv
import io
import math
import tracemalloc

import h5py
import numpy as np
import pytest
from scipy.special import softmax

from tests.server.examples.conftest import CLASSES, MOSTLY_ON_SQLITE, Recorder, close_to
from tests.support.fake_examples import FakeLedger

pytestmark = MOSTLY_ON_SQLITE

TEXTS = ("source", "label", "prediction")


def rows_of(api, run, **query):
    text = api.get(f"{run}/examples.csv", params=query).raise_for_status().text
    return [
        {name: cell if name in TEXTS else float(cell) for name, cell in row.items()}
        for row in csv.DictReader(io.StringIO(text, newline=""))
    ]


def arrays_of(api, run, **query):
    content = api.get(f"{run}/examples.h5", params=query).raise_for_status().content
    with h5py.File(io.BytesIO(content)) as h5:
        return {name: h5[name][()] for name in h5} | dict(h5.attrs)


def test_the_spreadsheet_is_the_list_whole(api, run, recorder):
    recorder.epoch(missed=[4]).epoch(missed=[5])
    assert rows_of(api, run) == close_to(recorder.items("validation", 2))
    both = recorder.items("train", 1) + recorder.items("train", 2)
    assert rows_of(api, run, split="train", epoch="all") == close_to(both)
    for query in ({"sort": "suspicion", "wrong": True}, {"epoch": 1, "label": "class2"}):
        assert rows_of(api, run, **query) == close_to(api.items(f"{run}/examples", **query))
    nothing = api.get(f"{run}/examples.csv?label=class0&prediction=class0&wrong=true").text
    assert nothing == "epoch,index,source,label,prediction,probability,loss,margin,mean_margin\n"


def test_no_name_becomes_a_formula_or_another_cell(api, worker):
    worker.add_dataset(api, names=["=1+1", '-a,"b"\nc', "五;@x"])
    run = "/runs/" + api.write("/runs", {"spec": {"dataset": "shapes"}})["id"]
    Recorder(FakeLedger(worker.claim().start())).epoch(logits={0: [math.nan] * 3})
    rows = rows_of(api, run, split="train")
    assert [row["label"] for row in rows[:3]] == ["'=1+1", '\'-a,"b"\nc', "五;@x"]
    assert math.isnan(rows[0]["loss"])
    assert arrays_of(api, run)["class_names"][2].decode() == "五;@x"


def test_hdf5_has_a_row_for_each_example_in_each_epoch_that_met_it(api, run, recorder):
    recorder.epoch(missed=[4]).epoch(missed=[5, 6])
    first, second = recorder.items("train", 1), recorder.items("train", 2)
    for query, items in (
        ({}, recorder.items("validation", 2)),
        ({"split": "train", "epoch": 1}, first),
        ({"split": "train", "epoch": "all"}, first + second),
    ):
        expected = {
            "index": [item["index"] for item in items],
            "epoch": [item["epoch"] for item in items],
            "indiv_losses": [item["loss"] for item in items],
            "indiv_labs": [CLASSES.index(item["label"]) for item in items],
            "indiv_preds": [CLASSES.index(item["prediction"]) for item in items],
            "indiv_probs": [softmax(recorder.logits[one["epoch"]][one["index"]]) for one in items],
            "indiv_mean_margins": [item["mean_margin"] for item in items],
        }
        found = arrays_of(api, run, **query)
        for name, values in expected.items():
            np.testing.assert_allclose(found[name], values, 1e-5, 1e-6, err_msg=name)


def test_probabilities_over_the_cap_are_left_out_with_the_reason(api, run, recorder):
    recorder.epoch().epoch(without=["probabilities"])
    assert arrays_of(api, run, epoch=1)["indiv_probs"].shape == (32, 3)
    found = arrays_of(api, run, epoch="all")
    assert ("indiv_probs" in found, found["indiv_pred_probs"].shape) == (False, (64,))
    assert found["indiv_probs_absent"].startswith("Epoch 2 did not keep")


@pytest.mark.parametrize("file", ["examples.csv", "examples.h5"])
def test_a_download_can_be_resumed_and_revalidated(api, run, recorder, file):
    recorder.epoch()
    path = f"{run}/{file}?epoch=all"
    whole = api.get(path)
    etag = whole.headers["ETag"]
    rest = api.get(path, headers={"Range": "bytes=100-", "If-Range": etag})
    assert (rest.status_code, rest.content) == (206, whole.content[100:])
    assert api.get(path, headers={"If-None-Match": etag}).status_code == 304
    recorder.epoch()
    assert api.get(path, headers={"If-None-Match": etag}).status_code == 200


@pytest.mark.slow
def test_memory_does_not_grow_with_the_epochs(api, worker):
    worker.add_dataset(api, count=1032, train=1000, classes=500)
    run = "/runs/" + api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 20}})["id"]
    ledger = FakeLedger(worker.claim().start())
    for _ in range(20):
        ledger.classified("train", np.zeros((1000, 500)))
        ledger.attempt.train_epoch()
    tracemalloc.start()
    try:
        with api.stream("GET", f"{run}/examples.h5?split=train&epoch=all") as reply:
            size = sum(map(len, reply.iter_bytes()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size > 20 * 1000 * 500 * 4 > 3 * peak

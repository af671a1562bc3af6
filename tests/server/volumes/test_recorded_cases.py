"""A segmenter's training crops and validation cases over the epochs, and their export."""

import csv
import io
import math

import numpy as np
import pytest

from tests.server.examples.test_exports import arrays_of
from tests.server.volumes.conftest import MOSTLY_ON_SQLITE
from tests.support.fake_examples import FakeLedger
from tests.support.fake_segmenter import score_epoch

pytestmark = MOSTLY_ON_SQLITE

DICE = [[[0.5, math.nan], [1, 0.5], [0, 0.25]], [[0.75, 0.75], [0.5, 0.5], [1, 1]]]


@pytest.fixture
def run(submit, worker, truths):
    path, ledger = submit(), FakeLedger(worker.claim().start())
    for dice, met in zip(DICE, ([True, True], [False, True]), strict=True):
        columns = {"loss": np.float32([0.75, 0.5]), "dice": np.float32([0.5, 0.25])}
        ledger.report("train", np.array(met), columns)
        score_epoch(ledger.attempt, truths, dice)
    return path


def test_training_crops_are_listed_and_each_case_is_followed(api, run):
    path, sources = f"{run}/examples", api.column("/datasets/scans/examples", "source")
    assert list(api.items(path, split="train", epoch=1, sort="dice")) == [
        {"index": 1, "source": sources[1], "loss": 0.5, "dice": 0.25},
        {"index": 0, "source": sources[0], "loss": 0.75, "dice": 0.5},
    ]
    assert api.column(path, "index", split="train", epoch=1, sort="loss") == [0, 1]
    assert api.column(path, "index", split="train") == [1]

    crop, case = api.read(f"{path}/0"), api.read(f"{path}/2")
    assert (crop["split"], [one["dice"] for one in crop["epochs"]]) == ("train", [0.5])
    assert (case["split"], [one["dice"] for one in case["epochs"]]) == ("validation", [0.5, 0.75])
    assert case["epochs"][0]["class_dice"] == {"bright": 0.5, "dark": None}
    assert "0 to 4" in api.read(f"{path}/5", 404)["detail"]
    assert "val/dice/CLASS" in api.read(f"{run}/class-losses", 404)["detail"]


def test_both_splits_are_exported(api, run):
    text = api.get(f"{run}/examples.csv?epoch=1&sort=dice").text
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["source"], row["dice"], row["class_dice/dark"]) for row in rows] == [
        ("<b>case_4</b>", "0.125", "0.25"),
        ("<b>case_2</b>", "0.5", "NaN"),
        ("<b>case_3</b>", "0.75", "0.5"),
    ]
    found = arrays_of(api, run, epoch="all")
    np.testing.assert_equal(found["indiv_class_dice"], np.concatenate(DICE))
    assert (found["index"].tolist(), found["region_names"].tolist()) == ([2, 3, 4] * 2, [b"whole"])
    found = arrays_of(api, run, split="train", epoch="all")
    assert found["epoch"].tolist() == [1, 1, 2]
    assert found["indiv_dice"].tolist() == [0.5, 0.25, 0.25]


def test_validation_cases_are_recorded_whatever_is_watched(api, submit, worker, truths):
    run = submit(watch={"examples": False})
    score_epoch(worker.claim().start(), truths, DICE[1])
    assert api.read(f"{run}/examples/3")["epochs"][0]["dice"] == 0.5
    assert "watch.examples" in api.read(f"{run}/examples", 404, split="train")["detail"]

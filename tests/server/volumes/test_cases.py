"""The tables of a segmenter's cases and epochs."""

import csv
import io

from tests.server.volumes.conftest import MOSTLY_ON_SQLITE
from tests.support.fake_segmenter import add_volumes, evaluate_cases, score_epoch

pytestmark = MOSTLY_ON_SQLITE

NAN = float("nan")


def test_cases_come_worst_first_for_any_epoch(api, submit, worker, truths):
    run = submit()
    path = f"{run}/examples"
    assert "No epoch has been validated" in api.read(path, 404)["detail"]
    attempt = worker.claim().start()
    score_epoch(attempt, truths, [[0.5, NAN], [1, 0.5], [0, 0.25]], losses=[0.2, NAN, 0.1])
    score_epoch(attempt, truths, [[0.9, 0.9], [0.7, 0.7], [0.8, 0.8]])

    assert next(api.items(path, epoch=1)) == {
        "index": 2, "source": "<b>case_2</b>", "loss": 0.2, "dice": 0.5, "micro_dice": 0.25,
        "accuracy": 0.99, "class_dice": {"bright": 0.5, "dark": None},
        "region_dice": {"whole": 0.5}, "shape": [12, 14, 10],
        "worst_slices": {"sagittal": 4, "coronal": 4, "axial": 3},
    }  # fmt: skip
    assert api.column(path, "index", epoch=1, sort="dice", limit=2) == [4, 2, 3]
    assert api.column(path, "loss", epoch=1, sort="loss") == ["NaN", 0.2, 0.1]
    assert api.column(path, "index", sort="dice", split="validation") == [3, 4, 2]
    assert "latest is epoch 2" in api.read(path, 404, epoch=3)["detail"]
    unfit = {"label": "dark", "prediction": "dark", "wrong": True, "sort": "suspicion"}
    for field, value in (unfit | {"split": "test"}).items():
        assert list(api.refused(path, method="GET", params={field: value})) == [field]

    evaluation = "/evaluations/" + api.write(f"{run}/checkpoints/best/evaluations", {})["id"]
    api.read(f"{evaluation}/examples/2/image", 409)
    attempt.end()
    evaluate_cases(worker.claim(), truths, [[0.3, 0.3], [0.2, NAN], [0.1, 0.1]]).end()
    assert api.column(f"{evaluation}/examples", "dice", sort="dice") == [0.1, 0.2, 0.3]
    assert api.read(f"{evaluation}/confusion")["per_class"][0]["support"] == 9_002_000_000


def test_the_epochs_table_begins_as_the_reference_log(api, submit, worker, cases, truths):
    names = ["a/b", "a_b", 'x,"y"\n', "c\rd", "loss"]
    counts = {"train": [2] * 6, "validation": [3] * 6}
    values = {"label_values": [[n] for n in range(6)]}
    add_volumes(api, worker, cases, 2, "odd", values, classes=["0", *names], class_counts=counts)
    run = submit(dataset="odd")
    first = "epoch,lr,train_loss,train_macro_dice,train_micro_dice,"
    first += "val_loss,val_macro_dice,val_micro_dice,"
    assert api.get(f"{run}/epochs.csv").text == first + "step\n"

    score_epoch(worker.claim().start(), truths, [[0.5] * 5] * 3)
    text = api.get(f"{run}/epochs.csv").text
    assert text.startswith(first)
    heading, row = csv.reader(io.StringIO(text, newline=""))
    assert row[:8] == ["1", "0.125", "0.5", "0.25", "0.375", "0.5", "0.5", "0.75"]
    written = ["a/b", "a_b", r'x,"y"\n', r"c\rd", "loss"]
    assert {f"val_dice_{name}" for name in written} <= set(heading)
    assert len(set(heading)) == len(row)


def test_volumes_have_no_label(api, submit):
    assert api.column("/datasets/scans/examples", "label", split="train") == [None, None]
    assert "label" in api.refused("/datasets/scans/examples?label=dark", method="GET")
    assert api.read("/datasets/scans")["imbalance"] is None

"""A classifier's examples in one epoch, and one example over them all."""

import math

import numpy as np
import pytest
from scipy.special import softmax

from tests.server.examples.conftest import CLASSES, INDICES, MOSTLY_ON_SQLITE, Recorder, close_to
from tests.support.fake_examples import FakeLedger

pytestmark = MOSTLY_ON_SQLITE


def test_each_split_and_epoch_is_listed_in_each_order(api, run, recorder):
    recorder.epoch(missed=[0, 9]).epoch(missed=[127])
    path = f"{run}/examples"
    for split in INDICES:
        for epoch in (1, 2):
            query, expected = {"split": split, "epoch": epoch}, recorder.items(split, epoch)
            assert list(api.items(path, **query)) == close_to(expected)
            hardest = sorted(expected, key=lambda item: -item["loss"])
            assert list(api.items(path, **query, sort="loss", limit=50)) == close_to(hardest)

    page = api.read(path, limit=1)
    assert [page[name] for name in ("split", "epoch", "step", "total")] == ["validation", 2, 8, 32]
    for wrong in (True, False):
        chosen = [one for one in expected if (one["label"] != one["prediction"]) == wrong]
        assert list(api.items(path, wrong=wrong)) == close_to(chosen)


def test_the_examples_behind_a_cell_are_as_many_as_it_counts(api, run, recorder):
    recorder.epoch().epoch()
    matrix = api.read(f"{run}/confusion", epoch=1)["matrix"]
    for label, row in zip(CLASSES, matrix, strict=True):
        for prediction, count in zip(CLASSES, row, strict=True):
            page = api.read(f"{run}/examples", epoch=1, label=label, prediction=prediction)
            found = [(item["label"], item["prediction"]) for item in page["items"]]
            assert (page["total"], found) == (count, [(label, prediction)] * count)


def test_suspicion_ranks_training_examples_by_their_mean_margin(api, run, recorder):
    contradicted = {3: [-20, 20, 0], 6: [-15, 15, 0]}
    recorder.epoch(logits=contradicted, missed=[7]).epoch(logits=contradicted, missed=[6, 7])
    recorder.epoch(logits={9: [-21, 21, 0]}, missed=[3, 6, 7])
    path = f"{run}/examples"

    latest = {3: 2, 6: 1}  # An example that the last epoch missed is no less suspect.
    expected = [recorder.item(index, latest.get(index, 3)) for index in range(128) if index != 7]
    found = list(api.items(path, sort="suspicion", limit=50))
    assert found == close_to(sorted(expected, key=lambda item: item["mean_margin"]))
    assert [item["index"] for item in found[:3]] == [3, 6, 9]

    earlier = sorted(recorder.items("validation", 2), key=lambda item: item["mean_margin"])
    assert list(api.items(path, sort="suspicion", split="validation", epoch=2)) == close_to(earlier)


def test_what_is_not_a_number_is_the_hardest_and_the_least_suspect(api, run, recorder):
    recorder.epoch(logits={130: [math.nan] * 3, 132: [-math.inf, 0, 0]})
    path = f"{run}/examples"
    assert api.column(path, "loss", sort="loss")[:2] == ["NaN", "Infinity"]
    assert api.column(path, "index", sort="suspicion", split="validation")[-2:] == [130, 132]
    assert api.read(f"{path}/130")["epochs"][0]["probabilities"] == ["NaN"] * 3
    assert api.read(f"{run}/class-losses")["losses"][:2] == [["Infinity"], ["NaN"]]


def test_pages_stay_with_their_epoch_and_ties_with_their_order(api, run, recorder):
    recorder.epoch(logits=dict.fromkeys(range(160), (0, 0, 0)))
    path = f"{run}/examples"
    first = api.read(path, sort="loss", limit=20)
    recorder.epoch()
    second = api.read(path, sort="loss", limit=20, cursor=first["next"])
    assert (second["epoch"], second["next"]) == (1, None)
    assert [item["index"] for item in first["items"] + second["items"]] == list(range(128, 160))
    assert "from epoch 1" in api.read(path, 422, epoch=2, cursor=first["next"])["detail"]


def test_an_example_is_followed_over_the_epochs_that_met_it(api, run, recorder):
    recorder.epoch().epoch(missed=[13]).epoch(without=["probabilities"])
    for index, split, epochs in ((13, "train", [1, 3]), (159, "validation", [1, 2, 3])):
        history = api.read(f"{run}/examples/{index}")
        found = history.pop("epochs")
        assert (history.pop("split"), history.pop("classes")) == (split, CLASSES)
        assert [one.pop("step") for one in found] == [4 * epoch for epoch in epochs]
        first, *_, last = [one.pop("probabilities") for one in found]
        assert (first, last) == (pytest.approx(softmax(recorder.logits[1][index])), None)
        expected = [recorder.item(index, epoch) for epoch in epochs]
        assert [history | one for one in found] == close_to(expected)

        picture = api.get(f"{run}/examples/{index}/image?size=4").raise_for_status().content
        assert picture == api.get(f"/datasets/shapes/examples/{index}/image?size=4").content


def test_of_very_many_classes_a_history_has_the_label_and_the_likeliest(api, worker):
    worker.add_dataset(api, count=160, classes=120)
    run = "/runs/" + api.write("/runs", {"spec": {"dataset": "shapes"}})["id"]
    logits = np.arange(120) / 10
    FakeLedger(worker.claim().start()).classified("train", np.tile(logits, (128, 1)))
    history, shown = api.read(f"{run}/examples/5"), [5, *range(21, 120)]
    assert history["classes"] == [f"class{number}" for number in shown]
    assert history["epochs"][0]["probabilities"] == pytest.approx(softmax(logits)[shown])


def test_each_class_has_its_mean_loss_in_each_epoch(api, run, recorder):
    assert api.read(f"{run}/class-losses")["losses"] == [[], [], []]
    recorder.epoch(missed=range(2, 128, 3)).epoch()
    for split in INDICES:
        found = api.read(f"{run}/class-losses", split=split)
        assert (found["classes"], found["epochs"], found["steps"]) == (CLASSES, [1, 2], [4, 8])
        for name, means in zip(CLASSES, found["losses"], strict=True):
            for epoch, mean in enumerate(means, 1):
                own = [one["loss"] for one in recorder.items(split, epoch) if one["label"] == name]
                assert mean == (pytest.approx(np.mean(own)) if own else None)


def test_what_cannot_be_listed_says_why(api, run, worker, track):
    path = f"{run}/examples"
    assert "No epoch has been validated" in api.read(path, 404)["detail"]
    assert "No epoch has ended" in api.read(f"{path}/3", 404)["detail"]
    Recorder(FakeLedger(worker.claim().start())).epoch()
    assert "latest is epoch 1" in api.read(path, 404, epoch=2)["detail"]
    for index in (-1, 160, 10**30):
        assert "0 to 159" in api.read(f"{path}/{index}", 404)["detail"]
        api.read(f"{path}/{index}/image", 404)
    assert "class1" in api.read(path, 422, label="clas1")["detail"]
    assert "`all`" in api.read(f"{path}.csv", 422, epoch="last")["detail"]
    for route, field, value in (
        ("", "sort", "dice"), ("", "split", "test"), ("", "cursor", "WzFd"),
        (".csv", "prediction", "x"), (".h5", "split", "test"), ("/3/image", "epoch", 1),
        (".h5", "label", "class0"), (".h5", "sort", "suspicion"),
    ):  # fmt: skip
        assert list(api.refused(path + route, method="GET", params={field: value})) == [field]
    for route in ("examples", "examples/0", "examples/0/image", "examples.h5", "class-losses"):
        assert "tracked" in api.read(f"{track()}/{route}", 404)["detail"]

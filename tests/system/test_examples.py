"""Labels that were changed on purpose, found from a real run's record."""

import io
import json

import h5py
import numpy as np
import pytest

from tests.support.pictures import class_folders

pytestmark = [pytest.mark.heavy, pytest.mark.slow]

SPEC = {
    "dataset": "patterns",
    "epochs": 4,
    "batch_size": 16,
    "model": {"width": 8},
    "input": {"augment": "none"},
    "optimizer": {"learning_rate": 3e-3},
}


def test_wrong_labels_are_the_most_suspect_and_the_record_adds_up(cluster):
    labels = np.arange(400) % 4
    down, across = np.indices((8, 8))
    textures = np.array([down, across, down + across, down * across]) % 2
    pixels = np.uint8(
        200 * textures[labels] + np.random.default_rng(0).integers(0, 20, (400, 8, 8))
    )
    changed = np.arange(5, 400, 33)
    labels[changed] = (labels[changed] + 1) % 4
    folders = [f"{'val' if n % 11 == 0 else 'train'}/c{label}" for n, label in enumerate(labels)]
    cluster.start_worker()
    cluster.add_dataset("patterns", class_folders(pixels, folders))
    api, run = cluster.api, cluster.submit(SPEC)
    cluster.reaches(run, "succeeded")

    listed = cluster.cli("examples", run[6:], "--sort=suspicion", "--limit=12", "--json").stdout
    sources = [item["source"] for item in json.loads(listed)]
    numbers = [int(source.rpartition("/")[2].removesuffix(".png")) for source in sources]
    assert sorted(numbers) == changed.tolist()

    for epoch in api.read(f"{run}/epochs")["items"][::3]:
        confusion = api.read(f"{run}/confusion", epoch=epoch["epoch"])
        for label, row in zip(confusion["classes"], confusion["matrix"], strict=True):
            for prediction, count in zip(confusion["classes"], row, strict=True):
                cell = {"epoch": epoch["epoch"], "label": label, "prediction": prediction}
                assert api.read(f"{run}/examples", **cell)["total"] == count
        for split, series in (("train", "train/loss"), ("validation", "val/loss")):
            losses = api.column(f"{run}/examples", "loss", split=split, epoch=epoch["epoch"])
            assert np.mean(losses) == pytest.approx(epoch["metrics"][series], rel=1e-5)

    with h5py.File(io.BytesIO(api.get(f"{run}/examples.h5?split=train&epoch=all").content)) as h5:
        found = {name: h5[name][()] for name in h5}
    logs = np.log(found["indiv_probs"])
    is_label = np.eye(4, dtype=bool)[found["indiv_labs"]]
    np.testing.assert_array_equal(found["indiv_preds"], logs.argmax(axis=1))
    np.testing.assert_allclose(found["indiv_losses"], -logs[is_label], atol=1e-5)
    margins = (logs[is_label] - np.where(is_label, -np.inf, logs).max(axis=1)).reshape(4, -1)
    latest = api.column(f"{run}/examples", "mean_margin", split="train")
    np.testing.assert_allclose(latest, margins.mean(axis=0), atol=1e-5)

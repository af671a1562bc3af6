"""Mixed precision and XLA change the arithmetic of a step, and nothing else."""

import json
import zipfile

import numpy as np
import pytest

from tests.support.datasets import noisy_patterns, resumed, store, train_job
from tests.worker.training import oracle
from tests.worker.training.runs import (
    STATE,
    checkpoints,
    last_checkpoint,
    read_state,
    series,
    succeed,
    weights,
)
from towerwatch.formats.arrays import write_arrays
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch_worker.training.order import epoch_order

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("precision"), pytest.mark.slow]

TRAIN = 16
PIXELS, LABELS = noisy_patterns(TRAIN + 9, classes=3)
# One batch is the whole epoch, so the oracle need not know the order.
SPEC = {
    "model": oracle.MODEL,
    "optimizer": {"name": "sgd", "learning_rate": 0.1, "momentum": 0},
    "schedule": {"name": "constant"},
    "batch_size": TRAIN,
}


@pytest.fixture(scope="module")
def dataset(bench):
    return store(bench, PIXELS, LABELS, TRAIN)


@pytest.fixture(scope="module")
def half_job(dataset):
    return train_job(dataset, precision="mixed_float16", towers=2, epochs=10, **SPEC)


@pytest.fixture(scope="module")
def half(bench, half_job):
    return succeed(bench, half_job)


def assert_first_step_is_close(child, shards, tolerance):
    before, after = (weights(child, checkpoints(child)[step]) for step in (0, 1))
    gradients = [oracle.gradients(before, PIXELS[shard], LABELS[shard]) for shard in shards]
    path = "head/logits/kernel"
    expected = 0.1 * np.mean([gradient[path] for gradient in gradients], axis=0)
    error = np.linalg.norm(before[path] - after[path] - expected) / np.linalg.norm(expected)
    assert tolerance / 1000 < error < tolerance


def test_a_float16_step_is_the_float32_one_but_for_rounding(half):
    assert_first_step_is_close(half, [slice(TRAIN)], tolerance=0.02)


def test_the_export_and_its_scores_are_float32(half):
    checkpoint = last_checkpoint(half)
    with zipfile.ZipFile(half.bench.path(checkpoint.scores.model)) as archive:
        config = json.dumps(json.loads(archive.read("config.json")))
    assert "float32" in config
    assert "float16" not in config
    expected = oracle.loss(weights(half, checkpoint), PIXELS[TRAIN:], LABELS[TRAIN:], False)
    assert checkpoint.scores.metrics["val/loss"] == pytest.approx(expected, 1e-6)


def test_an_overflow_skips_the_update_and_halves_the_saved_scale(bench, half_job, half, tmp_path):
    start = checkpoints(half)[1]
    arrays, header = read_state(half, start)
    header["loss_scale"]["value"] = 2.0**22
    write_arrays(tmp_path / "state", *STATE, arrays, header)
    forged = start.model_copy(update={"state": bench.put((tmp_path / "state").read_bytes())})

    child = succeed(bench, resumed(half_job, half, forged))
    skipped, header = read_state(child, checkpoints(child)[2])
    assert header["loss_scale"]["value"] == 2.0**21
    for path in child.reports("started")[0].layers.param_names:
        assert np.array_equal(skipped[f"model/{path}"], arrays[f"model/{path}"])
    final, header = read_state(child, last_checkpoint(child))
    overflows = 22 - np.log2(header["loss_scale"]["value"])
    assert 1 < final["optimizer/updates"] == 10 - overflows
    assert np.isfinite(series(child)["train/loss"]).all()


@pytest.mark.slow
def test_bfloat16_needs_no_loss_scale(bench, dataset):
    child = succeed(bench, train_job(dataset, precision="mixed_bfloat16", epochs=1, **SPEC))
    assert_first_step_is_close(child, [slice(TRAIN)], tolerance=0.2)
    assert read_state(child, last_checkpoint(child))[1]["loss_scale"] is None


@pytest.mark.slow
def test_xla_compiles_a_step_with_batch_norm_on_each_tower(bench, dataset, monkeypatch, tmp_path):
    monkeypatch.setenv("XLA_FLAGS", f"--xla_dump_to={tmp_path}")
    job = train_job(dataset, xla=True, towers=2, batch_norm="per_tower", epochs=1, **SPEC)
    child = succeed(bench, job)
    assert any("convolution" in dump.read_text() for dump in tmp_path.glob("*.txt"))

    order = epoch_order(DatasetIndex.decode(bench.path(dataset.index).read_bytes()), 0, 1)
    assert_first_step_is_close(child, np.split(order, 2), tolerance=1e-4)

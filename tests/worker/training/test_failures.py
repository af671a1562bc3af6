"""A run that cannot go on says why, and saves nothing spoiled."""

import math

import numpy as np
import pytest

from tests.support.datasets import noisy_patterns, store, train_job
from tests.worker.training.runs import checkpoints, read_state, run_with_spy, series
from towerwatch_worker.child.context import Devices

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def dataset(bench):
    return store(bench, *noisy_patterns(100, classes=3), train=80)


def diverging(dataset, **spec):
    optimizer = {"name": "sgd", "learning_rate": 1e30}
    return train_job(dataset, optimizer=optimizer, batch_size=8, model={"width": 4}, **spec)


@pytest.mark.slow
def test_a_loss_that_is_not_finite_is_reported_and_ends_the_run(bench, dataset):
    child = bench.run(diverging(dataset, towers=2, checkpoints={"every_steps": 1}))
    *sound, (step, loss) = series(child)["train/loss"]
    assert all(math.isfinite(value) for _, value in sound)
    assert not math.isfinite(loss)
    assert child.outcome.outcome == "failed"
    assert f"loss is {loss} at step {step}," in child.outcome.reason
    assert list(checkpoints(child)) == list(range(step))
    for checkpoint in checkpoints(child).values():
        assert all(np.isfinite(array).all() for array in read_state(child, checkpoint)[0].values())


@pytest.mark.slow
def test_a_gradient_that_is_not_finite_ends_a_float32_run(bench, dataset):
    child = run_with_spy(bench, train_job(dataset), "gradient_of_nan")
    assert child.outcome.outcome == "failed"
    assert "gradient is not finite at step 1," in child.outcome.reason
    assert math.isfinite(series(child)["train/loss"][0][1])


@pytest.mark.slow
def test_weights_that_an_update_overflowed_are_not_saved(bench, dataset):
    optimizer = {"name": "sgd", "learning_rate": 1e30, "weight_decay": 1e30}
    child = bench.run(train_job(dataset, optimizer=optimizer, max_steps=1))
    assert child.outcome.outcome == "failed"
    assert "model/stage1/conv1/kernel is not finite after step 1" in child.outcome.reason
    assert list(checkpoints(child)) == [0]


@pytest.mark.slow
def test_running_out_of_memory_is_worth_another_attempt_and_gives_advice(bench, dataset):
    child = run_with_spy(bench, train_job(dataset, batch_size=8, towers=2), "impossible_allocation")
    assert child.outcome.outcome == "crashed", child.log
    assert "ran out of memory. Lower `batch_size` (now 8;" in child.outcome.reason


def test_a_gpu_that_tensorflow_cannot_use_is_not_replaced_by_the_cpu(bench, dataset):
    child = bench.run(train_job(dataset), Devices(gpus=1))
    assert [report.kind for report in child.reports()] == ["outcome"]
    assert child.outcome.outcome == "failed"
    assert "pip install 'towerwatch[gpu]'" in child.outcome.reason

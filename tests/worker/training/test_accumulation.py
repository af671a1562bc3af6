"""An accumulated update under focal loss, on two towers, is what NumPy computes."""

import numpy as np
import pytest

from tests.support.datasets import noisy_patterns, store, train_job
from tests.worker.training import oracle
from tests.worker.training.runs import checkpoints, series, succeed, weights
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch_worker.training.order import epoch_order

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("accumulation")]

TRAIN = 33
PIXELS, LABELS = noisy_patterns(TRAIN + 6, classes=3)
FOCAL = {"gamma": 1.5, "alpha": 0.6, "label_smoothing": 0.1, "class_weights": [1, 3, 0.5]}
RATE, MOMENTUM, DECAY, MULTIPLIER = 0.01, 0.5, 0.1, 4
FROZEN = ("stage1/conv1/kernel", "stage1/norm2/gamma")


@pytest.fixture(scope="module")
def dataset(bench):
    return store(bench, PIXELS, LABELS, TRAIN)


@pytest.fixture(scope="module")
def child(bench, dataset):
    optimizer = {"name": "sgd", "learning_rate": RATE, "momentum": MOMENTUM, "nesterov": True}
    optimizer |= {"accumulate_steps": 3, "last_layer_multiplier": MULTIPLIER}
    optimizer |= {"weight_decay": DECAY, "no_decay_scopes": ["stage1"]}
    job = train_job(
        dataset,
        model=oracle.MODEL,
        loss={"name": "focal", "prior": 0.2, **FOCAL},
        optimizer=optimizer,
        schedule={"name": "constant"},
        trainable_scopes=["head", "head/logits", "*/norm1", "stage1/conv2", "stage1/norm2/beta"],
        epochs=1,
        batch_size=8,
        towers=2,
        checkpoints={"every_steps": 1},
    )
    return succeed(bench, job)


def totals(at, batches):
    """The sums of the losses and of the focal weights. Batch norm sees a batch at a time."""
    logits = [oracle.forward(at, PIXELS[batch])["head/logits"] for batch in batches]
    return np.sum(oracle.focal(np.concatenate(logits), LABELS[np.concatenate(batches)], **FOCAL), 1)


def test_each_update_follows_the_gradient_normalized_over_all_its_batches(bench, dataset, child):
    order = epoch_order(DatasetIndex.decode(bench.path(dataset.index).read_bytes()), 0, 1)
    batches = np.split(order, [8, 16, 24, 32])
    saved = {step: weights(child, checkpoint) for step, checkpoint in checkpoints(child).items()}
    assert list(saved) == [0, 1, 2]
    velocity = {}
    for step, part in enumerate([batches[:3], batches[3:]], start=1):
        before = saved[step - 1]
        loss, normalizer = totals(before, part)
        examples = sum(map(len, part))
        assert dict(series(child)["train/loss"])[step] == pytest.approx(loss / examples, 1e-5)
        for path, slope in oracle.slopes(before, lambda at, part=part: totals(at, part)[0]).items():
            gradient = slope / normalizer + DECAY * before[path] * (path == "head/logits/kernel")
            push = RATE * gradient * (MULTIPLIER if path.startswith("head") else 1)
            velocity[path] = MOMENTUM * velocity.get(path, 0) + push
            expected = (MOMENTUM * velocity[path] + push) * (path not in FROZEN)
            actual = before[path] - saved[step][path]
            np.testing.assert_allclose(actual, expected, 2e-3, 2e-7, err_msg=f"{path} at {step}")


def test_overlapping_scopes_train_a_variable_once_and_the_rest_is_listed_as_frozen(child):
    (started,) = child.reports("started")
    trained = started.layers.param_names
    assert len(trained) == len(set(trained)) == 6
    assert [v.name for v in started.variables if v.trainable] == trained
    assert not set(trained) & set(FROZEN)


def test_a_focal_head_starts_at_the_prior(child):
    first = weights(child, checkpoints(child)[0])
    np.testing.assert_allclose(1 / (1 + np.exp(-first["head/logits/bias"])), 0.2, 1e-6)
    assert first["head/logits/kernel"].std() == pytest.approx(0.01, rel=0.2)

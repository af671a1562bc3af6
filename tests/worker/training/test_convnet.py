"""The model's fields shape the network, and augmentation reaches training but not validation."""

import numpy as np
import pytest

from tests.support.datasets import noisy_patterns, store, train_job
from tests.worker.training import oracle
from tests.worker.training.runs import checkpoints, series, succeed, weights
from towerwatch.spec.augmentation import changes_of
from towerwatch_worker.tasks.augmentation import augment
from towerwatch_worker.training.randomness import Stream, generator

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("convnet"), pytest.mark.slow]

TRAIN, SEED = 12, 5
PIXELS, LABELS = noisy_patterns(TRAIN + 6, classes=3, side=64)


@pytest.fixture(scope="module")
def child(bench):
    job = train_job(
        store(bench, PIXELS, LABELS, TRAIN),
        model={"width": 2, "stages": 5, "pooling": "average", "dropout": 0},
        input={"augment": "standard"},
        batch_size=TRAIN,
        epochs=2,
        seed=SEED,
    )
    return succeed(bench, job)


def augmented(epoch, index):
    random = generator(Stream.AUGMENTATION, SEED, epoch, index)
    return augment(PIXELS[index, ..., None], changes_of("standard"), random)[..., 0]


def test_filters_double_with_each_stage_up_to_eight_times_the_width(child):
    shapes = {variable.name: variable.shape for variable in child.reports("started")[0].variables}
    assert [shapes[f"stage{n}/conv2/kernel"][-1] for n in range(1, 6)] == [2, 4, 8, 16, 16]
    assert shapes["head/logits/kernel"] == [16, 3]


def test_every_variable_learns(child):
    first, last = (weights(child, checkpoints(child)[step]) for step in (0, 2))
    assert [path for path in first if np.array_equal(first[path], last[path])] == []


@pytest.mark.parametrize("epoch", [1, 2])
def test_training_sees_each_epochs_augmentation_and_validation_none(child, epoch):
    before, after = (weights(child, checkpoints(child)[step]) for step in (epoch - 1, epoch))
    changed = np.array([augmented(epoch, index) for index in range(TRAIN)])
    expected = {
        "train/loss": oracle.loss(before, changed, LABELS[:TRAIN], pooling="average"),
        "val/loss": oracle.loss(after, PIXELS[TRAIN:], LABELS[TRAIN:], False, "average"),
    }
    assert {name: dict(series(child)[name])[epoch] for name in expected} == pytest.approx(
        expected, rel=1e-4
    )

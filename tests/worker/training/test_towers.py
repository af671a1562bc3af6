"""Any number of towers makes the update of one, and each of them does its own part."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, top_k_accuracy_score

from tests.support.datasets import noisy_patterns, store, train_job
from tests.worker.training import oracle
from tests.worker.training.runs import (
    assert_same_figures,
    last_checkpoint,
    run_with_spy,
    series,
    steps,
    succeeded,
    weights,
)
from towerwatch.formats.confusion_cells import matrix_of

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("towers")]

# Batches of 16 leave one example over in each split, so every tower but one gets none.
TRAIN, VALIDATION, BATCH, CLIP = 49, 33, 16, 0.5
PIXELS, LABELS = noisy_patterns(TRAIN + VALIDATION, classes=7)
FOUR = pytest.param(4, marks=pytest.mark.slow)


@pytest.fixture(scope="module")
def dataset(bench):
    return store(bench, PIXELS, LABELS, TRAIN)


@pytest.fixture(scope="module")
def runs(bench, dataset):
    spec = {
        "model": {**oracle.MODEL, "width": 8},
        "optimizer": {"name": "sgd", "learning_rate": 0.1, "clip_norm": CLIP},
        "epochs": 2,
        "batch_size": BATCH,
    }

    @cache
    def run(towers, machines=1):
        job = train_job(
            dataset, towers=towers, machines=machines, watch={"sample_images": 0}, **spec
        )
        return succeeded(run_with_spy(bench, job, "towers"))

    return run


def noted(child, topic, towers, rank=0, machines=1):
    """For each call of a traced function, what every tower wrote down."""
    assert len(list(child.folder.path.glob(f"{topic}-on-device-*"))) == towers
    columns = []
    for tower in range(towers):
        text = (child.folder.path / f"{topic}-on-device-{tower}").read_text()
        rows = [list(map(int, row.replace("[", "").split())) for row in text.split("]")[:-1]]
        assert {(row[0], row[1]) for row in rows} == {(rank * towers + tower, towers * machines)}
        columns.append([row[2:] for row in rows])
    return list(zip(*columns, strict=True))


def joined(shards):
    return [example for shard in shards for example in shard]


@pytest.mark.parametrize("towers", [2, FOUR])
def test_towers_end_with_the_weights_of_one(runs, towers):
    one, many = runs(1), runs(towers)
    expected = weights(one, last_checkpoint(one))
    first = weights(one, one.reports("checkpoint")[0])
    for path, array in weights(many, last_checkpoint(many)).items():
        assert np.abs(expected[path] - first[path]).max() > 1e-3, f"{path} hardly moved"
        np.testing.assert_allclose(array, expected[path], rtol=0, atol=1e-4, err_msg=path)
    np.testing.assert_allclose(series(many)["train/loss"], series(one)["train/loss"], atol=1e-4)
    (point,) = many.reports("log_point")
    assert np.linalg.norm(point.statistics["gradnorms"]) > CLIP, "nothing was clipped"


@pytest.mark.parametrize("towers", [2, FOUR])
def test_replicas_take_disjoint_shards_that_make_up_the_batch(runs, towers):
    calls = noted(runs(towers), "examples", towers)
    assert [joined(shards) for shards in calls] == [b for (b,) in noted(runs(1), "examples", 1)]
    full, last = [BATCH // towers] * towers, [1] + [0] * (towers - 1)
    training, validation = [full, full, full, last], [full, full, last]
    assert [list(map(len, shards)) for shards in calls] == (training + validation) * 2


@pytest.mark.parametrize("towers", [1, 2, FOUR])
def test_each_epoch_trains_and_validates_every_example_once(runs, towers):
    seen = joined(map(joined, noted(runs(towers), "examples", towers)))
    first, second = seen[: len(LABELS)], seen[len(LABELS) :]
    assert first != second
    for epoch in (first, second):
        assert sorted(epoch[:TRAIN]) == list(range(TRAIN))
        assert sorted(epoch[TRAIN:]) == list(range(TRAIN, len(LABELS)))


@pytest.mark.parametrize("towers", [1, 2, FOUR])
def test_validation_scores_are_means_over_examples(runs, towers):
    checkpoint = last_checkpoint(runs(towers))
    final, pixels, labels = weights(runs(towers), checkpoint), PIXELS[TRAIN:], LABELS[TRAIN:]
    logits = oracle.forward(final, pixels, training=False)["head/logits"]
    metrics = checkpoint.scores.metrics
    assert metrics["val/loss"] == pytest.approx(oracle.loss(final, pixels, labels, False), 1e-5)
    assert metrics["val/accuracy"] == np.mean(logits.argmax(1) == labels)
    assert metrics["val/top5_accuracy"] == top_k_accuracy_score(labels, logits, k=5)
    matrix = matrix_of(checkpoint.scores.confusion)
    assert np.array_equal(matrix, confusion_matrix(labels, logits.argmax(1)))


@pytest.mark.parametrize("towers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_two_machines_end_with_the_weights_and_figures_of_one(runs, towers):
    one, two = runs(2), runs(towers, machines=2)
    expected = weights(one, last_checkpoint(one))
    for path, array in weights(two, last_checkpoint(two)).items():
        np.testing.assert_allclose(array, expected[path], rtol=0, atol=1e-4, err_msg=path)
    assert_same_figures(two, one, atol=1e-4)
    (partner,) = two.partners
    assert [report.kind for report in succeeded(partner).reports()] == ["outcome"]


def test_each_machine_reads_and_computes_only_its_half(runs):
    first = runs(1, machines=2)
    halves = list(zip(*noted(runs(2), "examples", 2), strict=True))
    validated = []
    for rank, child in enumerate([first, *first.partners]):
        seen = [batch for (batch,) in noted(child, "examples", 1, rank, machines=2)]
        trained = [batch for batch in halves[rank] if all(n < TRAIN for n in batch)]
        assert joined(b for b in seen if b and b[0] < TRAIN) == joined(trained)
        validated.append([n for n in joined(seen) if n >= TRAIN])
        # Both read the one example of an epoch's last batch, and the first counts it.
        assert len((child.folder.path / "read").read_text().split()) == len(joined(seen)) + 2 * rank
    assert validated == [
        list(range(TRAIN, TRAIN + 17)) * 2,
        list(range(TRAIN + 17, len(LABELS))) * 2,
    ]


@pytest.fixture(scope="module")
def per_tower(bench, dataset):
    model = {**oracle.MODEL, "width": 8, "dropout": 0.3}
    spec = {"towers": 2, "batch_norm": "per_tower", "batch_size": BATCH, "epochs": 2}
    spec |= {"seed": 1, "deterministic": False}
    return succeeded(run_with_spy(bench, train_job(dataset, model=model, **spec), "towers"))


@pytest.mark.slow
def test_per_tower_batch_norm_drops_the_ragged_batch_but_validates_all(per_tower):
    assert steps(per_tower, "val/loss") == [3, 6]
    assert sum(last_checkpoint(per_tower).scores.confusion.counts) == VALIDATION


def test_dropout_differs_on_every_tower_and_step(per_tower):
    masks = joined(noted(per_tower, "masks", 2))
    assert len({tuple(mask) for mask in masks}) == len(masks) == 2 * 6
    assert np.mean(masks) == pytest.approx(1 - 0.3, abs=0.05)


def test_the_seed_alone_decides_the_first_weights(runs, per_tower):
    one, two, reseeded = (
        weights(child, child.reports("checkpoint")[0])["stage1/conv1/kernel"]
        for child in (runs(1), runs(2), per_tower)
    )
    assert np.array_equal(one, two)
    assert not np.allclose(one, reseeded)


def test_tensorflow_is_deterministic_only_when_asked(runs, per_tower):
    noticed = [(child.folder.path / "determinism").read_text() for child in (runs(2), per_tower)]
    assert noticed == ["True", "False"]

"""Each update, and each statistic of it, is what NumPy computes from the checkpoint before."""

import re
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from tests.support.datasets import noisy_patterns, store, train_job
from tests.support.fake_examples import figures_of
from tests.worker.training import oracle
from tests.worker.training.runs import checkpoints, example_tables, series, succeed, weights
from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch_worker.training.order import epoch_order

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("updates")]

# The last batch, of 3, is shared unevenly by 2 towers.
TRAIN, BATCH, STEPS, SEED = 35, 8, 5, 3
MOMENTUM, DECAY, CLIP = 0.7, 0.05, 1.5
RATES = [0.001, 0.02, 0.01, 0.01, 0.005]
PIXELS, LABELS = noisy_patterns(TRAIN + 6, classes=3)
TOWERS = {"sgd": 2, "adam": 2, "adamw": 1, "rmsprop": 1}


@pytest.fixture(scope="module")
def dataset(bench):
    return store(bench, PIXELS, LABELS, TRAIN)


@pytest.fixture(scope="module")
def indices(bench, dataset):
    order = epoch_order(DatasetIndex.decode(bench.path(dataset.index).read_bytes()), SEED, 1)
    return dict(enumerate(np.split(order, range(BATCH, TRAIN, BATCH)), start=1))


@pytest.fixture(scope="module")
def batches(indices):
    return {step: (PIXELS[part], LABELS[part]) for step, part in indices.items()}


@pytest.fixture(scope="module")
def trained(bench, dataset):
    @cache
    def run(name):
        job = train_job(
            dataset,
            model=oracle.MODEL,
            optimizer={
                "name": name,
                "learning_rate": 0.02,
                "momentum": MOMENTUM,
                "weight_decay": DECAY,
                "clip_norm": CLIP,
            },
            schedule={
                "name": "step",
                "factor": 0.5,
                "every_steps": 2,
                "slow_start_steps": 1,
                "slow_start_learning_rate": 0.001,
            },
            epochs=1,
            batch_size=BATCH,
            towers=TOWERS[name],
            seed=SEED,
            watch={"every_steps": 2, "histogram_every_steps": 4, "print_layers": "stage1/relu1"},
            checkpoints={"every_steps": 1},
        )
        child = succeed(bench, job)
        return child, {step: weights(child, saved) for step, saved in checkpoints(child).items()}

    return run


def sgd(slots, gradient, rate, step):
    slots["m"] = MOMENTUM * slots["m"] + rate * gradient
    return slots["m"]


def adam(slots, gradient, rate, step):
    slots["m"] = MOMENTUM * slots["m"] + (1 - MOMENTUM) * gradient
    slots["v"] = 0.999 * slots["v"] + 0.001 * gradient**2
    unbiased = rate * np.sqrt(1 - 0.999**step) / (1 - MOMENTUM**step)
    return unbiased * slots["m"] / (np.sqrt(slots["v"]) + 1e-7)


def rmsprop(slots, gradient, rate, step):
    slots["v"] = 0.9 * slots["v"] + 0.1 * gradient**2
    slots["m"] = MOMENTUM * slots["m"] + rate * gradient / np.sqrt(slots["v"] + 1e-7)
    return slots["m"]


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        pytest.param("sgd", sgd, marks=pytest.mark.slow),
        pytest.param("adam", adam, marks=pytest.mark.slow),
        ("adamw", adam),
        pytest.param("rmsprop", rmsprop, marks=pytest.mark.slow),
    ],
)
def test_updates_follow_the_rule_with_clipping_decay_and_schedule(trained, batches, name, rule):
    child, saved = trained(name)
    assert series(child)["train/learning_rate"] == list(enumerate(RATES, start=1))
    slots = defaultdict(lambda: defaultdict(float))
    clipped = 0
    for step, rate in enumerate(RATES, start=1):
        before = saved[step - 1]
        gradients = oracle.gradients(before, *batches[step])
        norm = np.sqrt(sum(np.sum(gradient**2) for gradient in gradients.values()))
        clipped += norm > CLIP
        for path, raw in gradients.items():
            gradient = raw * min(1, CLIP / norm)
            decay = DECAY * before[path] if path.endswith("kernel") else 0
            if name == "adamw":
                expected = rate * decay + rule(slots[path], gradient, rate, step)
            else:
                expected = rule(slots[path], gradient + decay, rate, step)
            actual = before[path] - saved[step][path]
            np.testing.assert_allclose(actual, expected, 1e-3, 2e-6, err_msg=f"{path} at {step}")
    assert clipped


def test_losses_and_the_epochs_row_are_means_over_examples(trained, batches):
    child, saved = trained("sgd")
    losses = [oracle.loss(saved[step - 1], *batch) for step, batch in batches.items()]
    right = sum(
        np.sum(oracle.forward(saved[step - 1], pixels)["head/logits"].argmax(1) == labels)
        for step, (pixels, labels) in batches.items()
    )
    np.testing.assert_allclose(series(child)["train/loss"], list(enumerate(losses, 1)), 1e-5)
    assert series(child)["train/accuracy"] == [(STEPS, right / TRAIN)]
    row = checkpoints(child)[STEPS].scores.metrics
    assert row["train/loss"] == pytest.approx(np.average(losses, weights=[8, 8, 8, 8, 3]), 1e-5)
    assert (row["train/accuracy"], row["train/learning_rate"]) == (right / TRAIN, RATES[-1])
    assert "val/top5_accuracy" not in row


on_1_and_2_towers = pytest.mark.parametrize("name", ["adamw", "sgd"], ids=["1 tower", "2 towers"])


@on_1_and_2_towers
def test_log_points_hold_the_statistics_of_their_step(trained, batches, name):
    child, saved = trained(name)
    layers = child.reports("started")[0].layers
    points = child.reports("log_point")
    assert [point.step for point in points] == [2, 4, STEPS]
    assert layers.param_shapes == [list(saved[0][path].shape) for path in layers.param_names]
    for point, previous in zip(points, (0, 2, 4), strict=True):
        before, after = saved[point.step - 1], saved[point.step]
        gradients = oracle.gradients(before, *batches[point.step])
        activations = oracle.forward(before, batches[point.step][0])
        assert (layers.activation_names, {*layers.param_names}) == ([*activations], {*gradients})
        paths, norm = layers.param_names, np.linalg.norm
        expected = {
            "means": [after[path].mean() for path in paths],
            "norms": [norm(after[path]) for path in paths],
            "wtdiffnorms": [norm(after[path] - saved[previous][path]) for path in paths],
            "wtdiffs": [norm(after[path] - before[path]) for path in paths],
            "gradnorms": [norm(gradients[path]) for path in paths],
            "updateratios": [
                norm(after[path] - before[path]) / norm(after[path]) for path in paths
            ],
            "activmeans": [values.mean() for values in activations.values()],
            "activzeros": [np.mean(values == 0) for values in activations.values()],
            "activdead": [
                np.mean(~values.any(axis=tuple(range(values.ndim - 1))))
                for values in activations.values()
            ],
        }
        assert point.statistics.keys() == expected.keys()
        for statistic, values in expected.items():
            actual = point.statistics[statistic]
            np.testing.assert_allclose(actual, values, 1e-4, 1e-6, err_msg=statistic)


@on_1_and_2_towers
def test_histograms_count_the_weights_and_the_gradient_over_all_towers(trained, batches, name):
    child, saved = trained(name)
    paths, reports = child.reports("started")[0].layers.param_names, child.reports("histograms")
    assert [report.step for report in reports] == [4, STEPS]
    for report in reports:
        gradients = oracle.gradients(saved[report.step - 1], *batches[report.step])
        for tensors, found in ((saved[report.step], report.weights), (gradients, report.gradients)):
            for path, histogram in zip(paths, found, strict=True):
                counts, edges = np.histogram(tensors[path].astype(np.float64), 64)
                ends = [histogram.low, histogram.high]
                np.testing.assert_allclose(ends, edges[[0, -1]], 1e-3, 1e-6, err_msg=path)
                # The oracle's finite differences may put a value just across an edge.
                assert np.abs(np.cumsum(counts - histogram.counts)).max() <= 1, path
                assert sum(histogram.counts) == tensors[path].size


@on_1_and_2_towers
def test_a_chosen_layers_output_is_printed_at_each_log_point(trained, indices, name):
    child, saved = trained(name)
    pattern = r"Step (\d+), stage1/relu1: shape (\S+), min (\S+), mean (\S+), max (\S+); "
    lines = re.findall(pattern + r"example (\d+): \[(.*), \.\.\.\]", child.log)
    assert [int(line[0]) for line in lines] == [2, 4, STEPS]
    for step, shape, *figures, example, first in lines:
        batch = indices[int(step)]
        values = oracle.forward(saved[int(step) - 1], PIXELS[batch])["stage1/relu1"]
        assert (shape, int(example)) == ("x".join(map(str, values.shape)), batch[0])
        printed = [float(text) for text in (*figures, *first.split(","))]
        expected = [values.min(), values.mean(), values.max(), *values.flat[:8]]
        np.testing.assert_allclose(printed, expected, 1e-3, 1e-5)


@on_1_and_2_towers
def test_each_example_has_the_figures_of_the_step_that_met_it(trained, indices, name):
    child, saved = trained(name)
    logits = np.empty((len(PIXELS), 3))
    for step, part in indices.items():
        logits[part] = oracle.forward(saved[step - 1], PIXELS[part])["head/logits"]
    logits[TRAIN:] = oracle.forward(saved[STEPS], PIXELS[TRAIN:], training=False)["head/logits"]
    for split, rows in (("train", slice(TRAIN)), ("validation", slice(TRAIN, None))):
        ((report, table),) = example_tables(child, split)
        expected = figures_of(logits[rows], LABELS[rows])
        assert (report.epoch, report.step, table.met().all()) == (1, STEPS, True)
        for column, values in {**expected, "mean_margin": expected["margin"]}.items():
            np.testing.assert_allclose(table.column(column), values, 1e-4, 1e-5, err_msg=column)
        by_class = [expected["loss"][LABELS[rows] == label].mean() for label in range(3)]
        np.testing.assert_allclose(report.class_losses, by_class, 1e-4)

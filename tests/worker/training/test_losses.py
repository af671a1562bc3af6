"""Each loss is what NumPy and stock Keras make of it, and stays finite where they do not."""

import numpy as np
import pytest
from scipy.special import log_softmax

from tests.support.datasets import facts_of, resolved
from tests.worker.training import oracle

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("in_process")]

LOGITS = np.random.default_rng(0).normal(0, 3, (40, 4))
LABELS = np.arange(40) % 4
WEIGHTS = [0.5, 2, 0, 1]


def computed(logits=LOGITS, labels=LABELS, **fields):
    """Each example's loss and normalizer, and the gradient of the losses' sum."""
    import tensorflow as tf

    from towerwatch_worker.tasks.losses import losses

    logits = tf.Variable(logits, dtype=tf.float32)
    with tf.GradientTape() as tape:
        result = losses(resolved(facts_of(classes=4), loss=fields).loss, logits, labels)
    return *map(np.array, result), np.array(tape.gradient(result.loss, logits))


def test_cross_entropy_with_smoothing_and_class_weights():
    import keras

    loss, normalizer, _ = computed(label_smoothing=0.2, class_weights=WEIGHTS)
    weights, one_hot = np.take(WEIGHTS, LABELS), np.eye(4)[LABELS]
    plain = -np.sum((0.8 * one_hot + 0.05) * log_softmax(LOGITS, axis=1), axis=1)
    stock = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.2)
    np.testing.assert_allclose(loss, weights * plain, 1e-5)
    assert loss.sum() / normalizer.sum() == pytest.approx(float(stock(one_hot, LOGITS, weights)))


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"gamma": 0},
        {"gamma": 0.5, "alpha": 0.25, "label_smoothing": 0.1, "class_weights": WEIGHTS},
    ],
)
def test_focal_loss_its_normalizer_and_its_gradient(fields):
    loss, normalizer, gradient = computed(name="focal", **fields)
    np.testing.assert_allclose([loss, normalizer], oracle.focal(LOGITS, LABELS, **fields), 1e-4)
    slopes = oracle.slopes(
        {"z": LOGITS}, lambda at: oracle.focal(at["z"], LABELS, **fields)[0].sum()
    )
    np.testing.assert_allclose(gradient, slopes["z"], 1e-3, 1e-5)


def test_focal_loss_that_is_not_normalized_is_kerass_summed_over_classes():
    import keras

    loss, normalizer, _ = computed(name="focal", normalize=False)
    stock = keras.losses.binary_focal_crossentropy(np.eye(4)[LABELS], LOGITS, True, 0.75, 2, True)
    np.testing.assert_allclose(loss, 4 * np.array(stock), 1e-3)
    assert set(normalizer) == {1}


@pytest.mark.parametrize("fields", [{}, {"name": "focal", "gamma": 0.5}])
def test_utter_certainty_right_or_wrong_has_a_finite_loss_and_gradient(fields):
    logits = np.array([[1e4, -1e4, -1e4, -1e4]] * 2)
    loss, _, gradient = computed(logits, np.array([0, 1]), **fields)
    assert loss[0] == 0
    assert 1e3 < loss[1] < np.inf
    assert np.isfinite(gradient).all()


@pytest.mark.parametrize(("name", "best"), [("cross_entropy", 0), ("focal", 1)])
def test_the_class_predicted_from_several_views_is_the_one_ranked_first(name, best):
    from towerwatch_worker.tasks.classifier import figures

    views = np.float32([[[10, 1], [-4, 1]]] * 2)
    rows = figures(resolved(facts_of(classes=2), loss={"name": name}).loss, views, np.int32([0, 1]))
    assert list(rows["prediction"]) == [best, best]
    assert list(rows["rank"]) == [1 + best, 2 - best]

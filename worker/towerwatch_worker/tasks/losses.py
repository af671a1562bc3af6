"""The losses of classification, for each example."""

from typing import NamedTuple

import tensorflow as tf

from towerwatch.spec.schema import ResolvedLoss


class Losses(NamedTuple):
    loss: tf.Tensor
    normalizer: tf.Tensor
    """A step follows the gradient of its losses' sum, divided by the sum of these."""


def losses(spec: ResolvedLoss, logits: tf.Tensor, labels: tf.Tensor) -> Losses:
    classes = logits.shape[-1]
    is_target = tf.one_hot(labels, classes, True, False)
    smoothing = spec.label_smoothing
    targets = tf.cast(is_target, tf.float32) * (1 - smoothing) + smoothing / classes
    ones = tf.ones_like(labels, tf.float32)
    weight = tf.gather(spec.class_weights, labels) if spec.class_weights else ones
    if spec.name == "cross_entropy":
        terms = tf.math.multiply_no_nan(tf.nn.log_softmax(logits), targets)
        return Losses(-weight * tf.reduce_sum(terms, axis=1), ones)

    focus = weight[:, None] * _focal_weights(spec, logits, is_target)
    terms = focus * (tf.nn.softplus(logits) * (1 - targets) + tf.nn.softplus(-logits) * targets)
    normalizer = tf.reduce_sum(focus, axis=1) if spec.normalize else ones
    return Losses(tf.reduce_sum(terms, axis=1), normalizer)


def log_scores(spec: ResolvedLoss, logits: tf.Tensor) -> tf.Tensor:
    """Their softmax is the probabilities. Focal loss has a sigmoid a class, scaled to sum to 1."""
    return tf.math.log_sigmoid(logits) if spec.name == "focal" else logits


def _focal_weights(spec: ResolvedLoss, logits: tf.Tensor, is_target: tf.Tensor) -> tf.Tensor:
    """Lin et al.'s alpha_t (1 - p_t)^gamma."""
    assert spec.alpha is not None
    # In logs: below a gamma of 1, the power has an infinite slope where p_t rounds to 1.
    log_miss = tf.math.log_sigmoid(tf.where(is_target, -logits, logits))
    return tf.where(is_target, spec.alpha, 1 - spec.alpha) * tf.exp(spec.gamma * log_miss)

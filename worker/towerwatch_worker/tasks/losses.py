"""The losses of classification, for each example or voxel."""

import math
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf

from towerwatch.spec.schema import ResolvedLoss
from towerwatch_worker.child.context import JobError

_FOCAL_KERNEL_DEVIATION = 0.01


class Losses(NamedTuple):
    loss: tf.Tensor
    normalizer: tf.Tensor
    """A step follows the gradient of its losses' sum, divided by the sum of these."""


def losses(spec: ResolvedLoss, logits: tf.Tensor, labels: tf.Tensor) -> Losses:
    classes = logits.shape[-1]
    is_target = tf.one_hot(labels, classes, True, False)
    targets, weight = _smoothed(spec, is_target, classes), _class_weight(spec, labels)
    if spec.name == "focal":
        return _binary(spec, logits, is_target, targets, weight)
    terms = tf.math.multiply_no_nan(tf.nn.log_softmax(logits), targets)
    return Losses(-weight * tf.reduce_sum(terms, axis=1), tf.ones_like(weight))


def sigmoid_losses(spec: ResolvedLoss, logits: tf.Tensor, labels: tf.Tensor) -> Losses:
    """For a logit for each class but the first, which is all of them saying no."""
    is_target = tf.one_hot(labels - 1, logits.shape[-1], True, False)
    targets = _smoothed(spec, is_target, logits.shape[-1] + 1)
    return _binary(spec, logits, is_target, targets, _class_weight(spec, labels))


def _smoothed(spec: ResolvedLoss, is_target: tf.Tensor, classes: int) -> tf.Tensor:
    smoothing = spec.label_smoothing
    return tf.cast(is_target, tf.float32) * (1 - smoothing) + smoothing / classes


def _class_weight(spec: ResolvedLoss, labels: tf.Tensor) -> tf.Tensor:
    if spec.class_weights:
        return tf.gather(spec.class_weights, labels)
    return tf.ones_like(labels, tf.float32)


def _binary(
    spec: ResolvedLoss,
    logits: tf.Tensor,
    is_target: tf.Tensor,
    targets: tf.Tensor,
    weight: tf.Tensor,
) -> Losses:
    focus = weight[:, None]
    if spec.name == "focal":
        focus *= _focal_weights(spec, logits, is_target)
    terms = focus * (tf.nn.softplus(logits) * (1 - targets) + tf.nn.softplus(-logits) * targets)
    normalizer = tf.reduce_sum(focus, axis=1) if spec.normalize else tf.ones_like(weight)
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


def start_at_prior(model: keras.Model, prior: float) -> None:
    """Otherwise the many easy negatives of the first steps swamp a focal loss."""
    last = model.layers[-1]
    if not isinstance(last, keras.layers.Dense | keras.layers.Conv3D) or last.bias is None:
        raise JobError("`loss.prior` needs a model that ends in a Dense or Conv3D with a bias.")
    last.kernel.assign(
        keras.initializers.RandomNormal(stddev=_FOCAL_KERNEL_DEVIATION)(last.kernel.shape)
    )
    last.bias.assign(np.full(last.bias.shape, -math.log((1 - prior) / prior), np.float32))

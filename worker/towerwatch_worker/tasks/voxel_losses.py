"""The losses of segmentation, for each example.

Logits are (example, voxel, channel). There is a channel for each class, or each but the background.
"""

from dataclasses import dataclass

import tensorflow as tf

from towerwatch.spec.schema import ResolvedLoss
from towerwatch_worker.tasks.losses import Losses, losses, sigmoid_losses

_SMOOTHING = 1.0
_LEAST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class VoxelLoss:
    spec: ResolvedLoss
    classes: int

    def activation(self, channels: int) -> str:
        """Focal loss has a sigmoid for each class, as it does for pictures."""
        return "softmax" if channels == self.classes and self.spec.name != "focal" else "sigmoid"

    def probabilities(self, logits: tf.Tensor) -> tf.Tensor:
        is_softmax = self.activation(logits.shape[-1]) == "softmax"
        return tf.nn.softmax(logits) if is_softmax else tf.sigmoid(logits)

    def logits(self, probabilities: tf.Tensor) -> tf.Tensor:
        """The way back, for probabilities that are a mean over windows."""
        clipped = tf.clip_by_value(probabilities, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        if self.activation(probabilities.shape[-1]) == "softmax":
            return tf.math.log(clipped)
        return tf.math.log(clipped) - tf.math.log1p(-clipped)

    def sums(self, logits: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        """A row for each example. The rows of a volume's parts add up to that of the whole."""
        channels = logits.shape[-1]
        if self.spec.name in ("dice", "dice_vae"):
            predicted = self.probabilities(logits)[..., 1 - self.classes :]
            truth = tf.one_hot(labels - 1, self.classes - 1)
            terms = [predicted * truth, tf.square(predicted) + truth]
            return tf.stack([tf.reduce_sum(term, axis=1) for term in terms], axis=1)
        of_voxels = losses if channels == self.classes else sigmoid_losses
        each = of_voxels(self.spec, tf.reshape(logits, [-1, channels]), tf.reshape(labels, [-1]))
        terms = [*each, tf.ones_like(each.loss)]
        totals = [tf.reduce_sum(tf.reshape(term, tf.shape(labels)), axis=1) for term in terms]
        return tf.stack(totals, axis=1)

    def from_sums(self, sums: tf.Tensor) -> Losses:
        if self.spec.name in ("dice", "dice_vae"):
            shared, sizes = tf.unstack(sums, axis=1)
            loss = tf.reduce_mean(1 - (2 * shared + _SMOOTHING) / (sizes + _SMOOTHING), axis=1)
            return Losses(loss, tf.ones_like(loss))
        loss, normalizer, voxels = tf.unstack(sums, axis=1)
        return Losses(loss / voxels, normalizer / voxels)


def vae_losses(
    volumes: tf.Tensor, reconstruction: tf.Tensor, mean: tf.Tensor, log_variance: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The mean squared error, and Myronenko's divergence: twice Kullback and Leibler's."""
    error = tf.reduce_mean(tf.math.squared_difference(volumes, reconstruction), axis=[1, 2, 3, 4])
    divergence = tf.square(mean) + tf.exp(log_variance) - log_variance - 1
    return error, tf.reduce_mean(divergence, axis=1)

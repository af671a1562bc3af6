"""The scores of training crops, on the device. They are defined as in `volumes.dice`."""

import tensorflow as tf


def crop_scores(logits: tf.Tensor, labels: tf.Tensor, classes: int) -> dict[str, tf.Tensor]:
    """A row for each example, from logits of (example, voxel, channel)."""
    if logits.shape[-1] < classes:
        logits = tf.concat([tf.zeros_like(logits[..., :1]), logits], axis=-1)  # A sigmoid of 0.5.
    predicted = tf.argmax(logits, axis=-1)
    found, truth = (tf.one_hot(mask - 1, classes - 1, axis=1) for mask in (predicted, labels))
    shared, sizes = tf.reduce_sum(found * truth, axis=2), tf.reduce_sum(found + truth, axis=2)
    scores = tf.reduce_sum(tf.math.divide_no_nan(2 * shared, sizes), axis=1)
    present = tf.reduce_sum(tf.sign(sizes), axis=1)
    pooled = 2 * tf.reduce_sum(shared, axis=1) / tf.reduce_sum(sizes, axis=1)
    return {
        "macro_dice": tf.where(present > 0, scores / present, 1.0),
        "micro_dice": tf.where(present > 0, pooled, 1.0),
        "accuracy": tf.reduce_mean(tf.cast(predicted == labels, tf.float32), axis=1),
    }

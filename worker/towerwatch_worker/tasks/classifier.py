"""What a classifier makes of pictures: the same in validation, evaluation and prediction."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.formats.confusion_cells import cells_of
from towerwatch.spec.schema import ResolvedLoss
from towerwatch_worker.tasks.losses import log_scores, losses
from towerwatch_worker.tasks.task import Evaluation

_TOP_K = 5


def run_on_views(model: keras.Model, views: tf.Tensor) -> Any:
    """From (example, view, ...) pixels to the model's outputs, each (example, view, feature)."""
    outputs = model(tf.cast(tf.reshape(views, [-1, *views.shape[2:]]), tf.float32), training=False)
    return tf.nest.map_structure(
        lambda output: tf.reshape(output, [-1, views.shape[1], output.shape[-1]]), outputs
    )


def probabilities(loss: ResolvedLoss, logits: tf.Tensor) -> tf.Tensor:
    """From logits of (example, view, class). With one view they are what the export returns."""
    return tf.nn.softmax(_scores(loss, logits))


def _scores(loss: ResolvedLoss, logits: tf.Tensor) -> tf.Tensor:
    """Under a softmax, the mean logits. In general, what the export's outputs can give too."""
    return tf.reduce_mean(log_scores(loss, logits), axis=1)


def figures(loss: ResolvedLoss, logits: tf.Tensor, labels: tf.Tensor) -> dict[str, tf.Tensor]:
    """A row for each example, from logits of (example, view, class)."""
    # From the probabilities, where rounding can make ties, because the export returns those.
    of_classes = probabilities(loss, logits)
    # TensorFlow keeps most int32 tensors off a GPU, so a step would wait for such a one.
    prediction = tf.argmax(of_classes, axis=1, output_type=tf.int64)
    scores, classes = _scores(loss, logits), logits.shape[-1]
    is_label = tf.one_hot(labels, classes, True, False)
    own = tf.reduce_sum(tf.where(is_label, scores, 0.0), axis=1)
    beaten = tf.reduce_sum(tf.cast(scores < own[:, None], tf.int64), axis=1)
    return {
        **losses(loss, tf.reduce_mean(logits, axis=1), labels)._asdict(),
        "accuracy": tf.cast(prediction == tf.cast(labels, tf.int64), tf.float32),
        "label": labels,
        "prediction": prediction,
        "probability": tf.reduce_max(of_classes, axis=1),
        "margin": own - tf.reduce_max(tf.where(is_label, -np.inf, scores), axis=1),
        "rank": classes - beaten,  # A tie or a NaN takes the worst place.
    }


def summed_up(rows: Mapping[str, NDArray[Any]], classes: int) -> Evaluation:
    """`rows` has the `figures` of a whole split."""
    confusion = np.zeros((classes, classes), np.int64)
    np.add.at(confusion, (rows["label"], rows["prediction"]), 1)
    metrics = {
        "loss": float(rows["loss"].mean(dtype=np.float64)),
        "accuracy": float(confusion.trace() / confusion.sum()),
    }
    if classes > _TOP_K:
        metrics[f"top{_TOP_K}_accuracy"] = float(np.mean(rows["rank"] <= _TOP_K))
    return Evaluation(metrics, cells_of(confusion))


def with_probabilities(loss: ResolvedLoss, model: keras.Model) -> keras.Model:
    """`probabilities` of one view, in stock layers."""
    x = model.outputs[0]
    if loss.name == "focal":
        x = keras.layers.Activation("log_sigmoid", name="log_scores")(x)
    x = keras.layers.Softmax(name="probabilities")(x)
    return keras.Model(model.inputs[0], x, name=model.name)

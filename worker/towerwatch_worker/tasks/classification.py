"""One class for each picture."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.formats.shards import decode_record
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.card import Card, Origin, Tensor
from towerwatch_worker.tasks.augmentation import augment
from towerwatch_worker.tasks.preprocessing import describe_preprocessing, preprocess
from towerwatch_worker.tasks.task import Evaluation, Examples
from towerwatch_worker.training.records import Records

_TOP_K = 5


class Classification:
    training_metrics: Sequence[str] = ("accuracy",)

    def __init__(self, spec: ResolvedSpec, records: Records) -> None:
        self._spec = spec
        self.records = records
        self.index = records.index
        self.classes: Sequence[str] = records.facts.classes
        self.input_shape: Sequence[int] = (*spec.input.size, spec.input.channels)
        self.signature = (
            tf.TensorSpec([None, *self.input_shape], tf.uint8),
            tf.TensorSpec([None], tf.int32),
        )

    def load(self, indices: NDArray[np.intp], epoch: int | None) -> Examples:
        spec = self._spec
        batch = np.empty((len(indices), *self.input_shape), np.uint8)
        for row, record in enumerate(self.records.read(indices)):
            pixels = preprocess(decode_record(record), spec.input)
            if epoch is not None:
                pixels = augment(pixels, spec.input.augment, spec.seed, epoch, int(indices[row]))
            batch[row] = pixels
        return batch, self.index.labels[indices]

    def measure(self, outputs: tf.Tensor, targets: tf.Tensor) -> dict[str, tf.Tensor]:
        is_target = tf.one_hot(targets, len(self.classes), True, False)
        # From the probabilities, where rounding can make ties, because the export returns those.
        prediction = tf.argmax(tf.nn.softmax(outputs), axis=1, output_type=tf.int32)
        own = tf.reduce_sum(tf.where(is_target, outputs, 0.0), axis=1, keepdims=True)
        beaten = tf.reduce_sum(tf.cast(outputs < own, tf.int32), axis=1)
        return {
            "loss": -tf.reduce_sum(tf.where(is_target, tf.nn.log_softmax(outputs), 0.0), axis=1),
            "accuracy": tf.cast(prediction == targets, tf.float32),
            "label": targets,
            "prediction": prediction,
            "rank": len(self.classes) - beaten,  # A tie or a NaN takes the worst place.
        }

    def evaluate(self, figures: Mapping[str, NDArray[Any]]) -> Evaluation:
        confusion = np.zeros((len(self.classes), len(self.classes)), np.int64)
        np.add.at(confusion, (figures["label"], figures["prediction"]), 1)
        metrics = {
            "loss": float(figures["loss"].mean(dtype=np.float64)),
            "accuracy": float(confusion.trace() / confusion.sum()),
        }
        if len(self.classes) > _TOP_K:
            metrics[f"top{_TOP_K}_accuracy"] = float(np.mean(figures["rank"] <= _TOP_K))
        return Evaluation(metrics, confusion.tolist())

    def export(self, model: keras.Model) -> keras.Model:
        probabilities = keras.layers.Softmax(name="probabilities")(model.output)
        return keras.Model(model.input, probabilities, name=model.name)

    def card(self, metrics: dict[str, float], origin: Origin) -> Card:
        return Card(
            task="classification",
            classes=list(self.classes),
            preprocessing=describe_preprocessing(self._spec.input, self.records.facts.max_side),
            input=Tensor(
                shape=[None, *self.input_shape],
                axes=["batch", "height", "width", "channel"],
                range=[0, 255],
                meaning="The pixel values of preprocessed pictures, not rescaled.",
            ),
            output=Tensor(
                shape=[None, len(self.classes)],
                axes=["batch", "class"],
                range=[0, 1],
                meaning="Probabilities in the order of `classes`. The prediction is the argmax.",
            ),
            metrics=metrics,
            origin=origin,
        )

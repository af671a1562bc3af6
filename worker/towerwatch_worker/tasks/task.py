"""What the loop asks of a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.wire.card import Card, Origin
from towerwatch_worker.training.records import Records

Examples = tuple[NDArray[Any], NDArray[Any]]
"""Inputs and targets, with a row for each example."""
Signature = tuple[tf.TensorSpec, tf.TensorSpec]


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    confusion: list[list[int]]


class Task(Protocol):
    records: Records
    index: DatasetIndex
    input_shape: Sequence[int]
    classes: Sequence[str]
    signature: Signature
    """Of what `load` returns for an epoch."""
    validation_signature: Signature
    training_metrics: Sequence[str]
    """The figures of `measure`, other than the loss, that are averaged into `train/*` series."""

    def load(self, indices: NDArray[np.intp], epoch: int | None) -> Examples:
        """Augmented for `epoch`, or without one for validation. Several threads call it at once."""

    def depict(self, inputs: NDArray[Any]) -> Image.Image:
        """Training inputs, for a person to look at."""

    def prepare(self, model: keras.Model) -> None:
        """Give a fresh model the start that the loss needs."""

    def measure(self, outputs: tf.Tensor, targets: tf.Tensor) -> dict[str, tf.Tensor]:
        """Figures with a row for each training example. Runs on a tower.

        A step follows the gradient of the sum of `loss`, divided by the sum of `normalizer`.
        """

    def judge(
        self, model: keras.Model, inputs: tf.Tensor, targets: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """Figures with a row for each validation example. Runs on a tower."""

    def evaluate(self, figures: Mapping[str, NDArray[Any]]) -> Evaluation:
        """Sum up what `judge` gave for a whole split."""

    def export(self, model: keras.Model) -> keras.Model:
        """What people download. It shares the variables of `model`."""

    def card(self, export: keras.Model, metrics: dict[str, float], origin: Origin) -> Card:
        """How to use the export."""

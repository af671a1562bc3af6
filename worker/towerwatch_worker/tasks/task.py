"""What the loop asks of a task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.wire.card import Card, Origin
from towerwatch_worker.training.records import Records

Examples = tuple[NDArray[Any], NDArray[Any]]
"""Inputs and targets, with a row for each example."""


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    confusion: list[list[int]]


class Task(Protocol):
    records: Records
    index: DatasetIndex
    input_shape: Sequence[int]
    classes: Sequence[str]
    signature: tuple[tf.TensorSpec, tf.TensorSpec]
    """Of what `load` returns."""
    training_metrics: Sequence[str]
    """The figures of `measure`, other than the loss, that are averaged into `train/*` series."""

    def load(self, indices: NDArray[np.intp], epoch: int | None) -> Examples:
        """Augmented for `epoch`, or plain without one. Several threads call this at once."""

    def measure(self, outputs: tf.Tensor, targets: tf.Tensor) -> dict[str, tf.Tensor]:
        """Figures with a row for each example, among them `loss`. Runs on a tower."""

    def evaluate(self, figures: Mapping[str, NDArray[Any]]) -> Evaluation:
        """Sum up what `measure` gave for a whole split."""

    def export(self, model: keras.Model) -> keras.Model:
        """What people download. It shares the variables of `model`."""

    def card(self, metrics: dict[str, float], origin: Origin) -> Card:
        """How to use the export."""

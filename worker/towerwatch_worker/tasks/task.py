"""What the loop asks of a task."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.example_table import Column
from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.wire.card import Card, Origin
from towerwatch.wire.datasets import Split
from towerwatch.wire.reports import BlobRef, ConfusionCells
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.training.records import Records

Examples = tuple[Any, Any]
"""Inputs and targets. Each is an array with a row for each example, or a tuple of such."""
Signature = tuple[Any, Any]
"""A `tf.TensorSpec` for each of those arrays. If it fixes a tower's rows, copies fill the gaps."""
Judge = Callable[[Examples], dict[str, NDArray[Any]]]
"""Runs `Task.judge` on the towers. A stop ends it with `JobInterruptedError`."""
Figures = Mapping[str, NDArray[Any]]
"""Of some examples. Put end to end with those of the next, they are those of all together."""


def end_to_end(parts: Iterable[Figures]) -> Figures:
    kept = [part for part in parts if part]
    return {name: np.concatenate([part[name] for part in kept]) for name in kept[0]}


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    confusion: ConfusionCells
    cases: ScoredCases | None = None
    masks: bytes = b""
    examples: Mapping[Column, NDArray[Any]] = field(default_factory=dict)
    """The task's `columns` for validation."""

    def attach_cases(self, context: JobContext) -> tuple[BlobRef, BlobRef] | tuple[None, None]:
        """The files of `cases` and `masks`, to go with the next report."""
        if self.cases is None:
            return None, None
        table, masks = context.scratch / "cases", context.scratch / "masks"
        self.cases.write(table)
        masks.write_bytes(self.masks)
        return context.attach(table), context.attach(masks)


class Task(Protocol):
    records: Records
    index: DatasetIndex
    input_shape: Sequence[int]
    classes: Sequence[str]
    signature: Signature
    """Of what `load` returns."""
    validation_signature: Signature
    """Of what `score` has judged."""
    training_metrics: Sequence[str]
    """The figures of `measure`, other than the loss, that are averaged into `train/*` series."""
    columns: Mapping[Split, Sequence[Column]]
    """The figures that are recorded for each example: of `measure`, and of `score`."""

    def load(self, indices: NDArray[np.intp], epoch: int) -> Examples:
        """Training examples, as `epoch` meets them. Several threads call it at once."""

    def depict(self, indices: NDArray[np.intp], epoch: int) -> Image.Image:
        """The same, for a person to look at."""

    def prepare(self, model: keras.Model) -> None:
        """Give a fresh model the start that the loss needs."""

    def measure(self, outputs: Any, inputs: Any, targets: Any, /) -> dict[str, tf.Tensor]:
        """Figures with a row for each training example. Runs on a tower.

        A step follows the gradient of the sum of `loss`, divided by the sum of `normalizer`.
        """

    def judge(self, model: keras.Model, inputs: Any, targets: Any, /) -> dict[str, tf.Tensor]:
        """Figures with a row for each of the inputs. Runs on a tower."""

    def score(
        self, judge: Judge, members: NDArray[np.intp], batch_size: int, threads: int, /
    ) -> Figures:
        """Score each of these validation examples once."""

    def sum_up(self, figures: Figures) -> Evaluation:
        """Of all validation examples, in order."""

    def export(self, model: keras.Model) -> keras.Model:
        """What people download. It shares the variables of `model`."""

    def card(self, export: keras.Model, metrics: dict[str, float], origin: Origin) -> Card:
        """How to use the export."""

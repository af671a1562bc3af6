"""One class for each picture."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

from towerwatch.formats.example_table import Column
from towerwatch.formats.shards import decode_record, raw_pixels
from towerwatch.spec.augmentation import changes_of
from towerwatch.spec.parts import VIEWS
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.card import Card, ClassifierCard, Origin, Tensor
from towerwatch.wire.datasets import Split
from towerwatch_worker.ahead import map_ahead
from towerwatch_worker.models.heads import EMBEDDING_LAYER
from towerwatch_worker.tasks import classifier
from towerwatch_worker.tasks.augmentation import augment
from towerwatch_worker.tasks.contact_sheet import contact_sheet
from towerwatch_worker.tasks.losses import start_at_prior
from towerwatch_worker.tasks.preprocessing import describe_preprocessing, preprocess, views
from towerwatch_worker.tasks.task import Evaluation, Examples, Figures, Judge, Signature, end_to_end
from towerwatch_worker.training.randomness import Stream, generator
from towerwatch_worker.training.records import Records


class Classification:
    training_metrics: Sequence[str] = ("accuracy",)

    def __init__(self, spec: ResolvedSpec, records: Records) -> None:
        self._spec = spec
        self.records = records
        self.index = records.index
        self.classes: Sequence[str] = records.facts.classes
        self.input_shape: Sequence[int] = (*spec.input.size, spec.input.channels)
        self._changes = changes_of(spec.input.augment)
        labels, count = tf.TensorSpec([None], tf.int32), VIEWS[spec.validation.tta]
        self.signature: Signature = tf.TensorSpec([None, *self.input_shape], tf.uint8), labels
        self.validation_signature: Signature = (
            tf.TensorSpec([None, count, *self.input_shape], tf.uint8),
            labels,
        )
        self.columns: Mapping[Split, Sequence[Column]] = {
            "train": self._columns("train"),
            "validation": self._columns("validation"),
        }

    def _columns(self, split: Split) -> Sequence[Column]:
        watch, size = self._spec.watch, 4 * self.records.facts.splits[split] * len(self.classes)
        columns: list[Column] = ["loss", "prediction", "probability", "margin"]
        if size <= watch.probabilities_mib << 20:
            columns.append("probabilities")
        return columns if watch.examples else []

    def load(self, indices: NDArray[np.intp], epoch: int) -> Examples:
        records = self.records.read(indices)
        pixels = raw_pixels(records, self.input_shape)
        if pixels is None:
            pixels = np.stack([preprocess(decode_record(one), self._spec.input) for one in records])
        if self._changes:
            numbered = zip(pixels, indices.tolist(), strict=True)
            pixels = np.stack([self._augmented(one, epoch, index) for one, index in numbered])
        return pixels, self.index.labels[indices]

    def _views(self, indices: NDArray[np.intp]) -> Examples:
        share, tta = self._spec.validation.kept_share, self._spec.validation.tta
        pictures = map(decode_record, self.records.read(indices))
        rows = [views(picture, self._spec.input, share, tta) for picture in pictures]
        return np.stack(rows), self.index.labels[indices]

    def _augmented(self, pixels: NDArray[np.uint8], epoch: int, index: int) -> NDArray[np.uint8]:
        random = generator(Stream.AUGMENTATION, self._spec.seed, epoch, index)
        return augment(pixels, self._changes, random)

    def depict(self, indices: NDArray[np.intp], epoch: int) -> Image.Image:
        return contact_sheet(self.load(indices, epoch)[0])

    def prepare(self, model: keras.Model) -> None:
        if self._spec.loss.prior is not None:
            start_at_prior(model, self._spec.loss.prior)

    def measure(self, outputs: tf.Tensor, _: Any, targets: tf.Tensor) -> dict[str, tf.Tensor]:
        return self._figures("train", outputs[:, None], targets)

    def judge(
        self, model: keras.Model, inputs: tf.Tensor, targets: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        return self._figures("validation", classifier.run_on_views(model, inputs), targets)

    def _figures(self, split: Split, logits: tf.Tensor, labels: tf.Tensor) -> dict[str, tf.Tensor]:
        figures = classifier.figures(self._spec.loss, logits, labels)
        if "probabilities" in self.columns[split]:
            figures["probabilities"] = classifier.probabilities(self._spec.loss, logits)
        return figures

    def score(self, judge: Judge, members: NDArray[np.intp], size: int, threads: int) -> Figures:
        self.records.expect(members)
        batches = np.split(members, range(size, len(members), size))
        return end_to_end(map(judge, map_ahead(self._views, batches, threads)))

    def sum_up(self, figures: Figures) -> Evaluation:
        examples = {name: figures[name] for name in self.columns["validation"]}
        return replace(classifier.summed_up(figures, len(self.classes)), examples=examples)

    def export(self, model: keras.Model) -> keras.Model:
        return classifier.with_probabilities(self._spec.loss, model)

    def card(self, export: keras.Model, metrics: dict[str, float], origin: Origin) -> Card:
        spec, max_side = self._spec, self.records.facts.max_side
        assert max_side is not None
        embeds = any(layer.name == EMBEDDING_LAYER for layer in export.layers)
        return ClassifierCard(
            task="classification",
            classes=list(self.classes),
            preprocessing=describe_preprocessing(spec.input, spec.validation.kept_share, max_side),
            tta=spec.validation.tta,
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
            embedding_layer=EMBEDDING_LAYER if embeds else None,
            metrics=metrics,
            origin=origin,
        )

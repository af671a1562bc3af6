"""One class for each voxel of a volume."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

from towerwatch.formats.example_table import Column
from towerwatch.formats.volumes import Case
from towerwatch.spec.augmentation import changes_of
from towerwatch.spec.models import Plugin
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.volume_models import ResolvedVaeUnet3d
from towerwatch.wire.card import Card, Origin
from towerwatch.wire.datasets import Split
from towerwatch_worker.tasks import case_scoring
from towerwatch_worker.tasks.contact_sheet import axial_slice, contact_sheet
from towerwatch_worker.tasks.crops import Crop, Cropper
from towerwatch_worker.tasks.losses import start_at_prior
from towerwatch_worker.tasks.segmenter import Segmenter, windows_signature
from towerwatch_worker.tasks.segmenter_card import segmenter_card
from towerwatch_worker.tasks.task import Evaluation, Examples, Figures, Judge, Signature, end_to_end
from towerwatch_worker.tasks.voxel_losses import VoxelLoss, vae_losses
from towerwatch_worker.tasks.voxel_scores import crop_scores
from towerwatch_worker.training.randomness import Stream, generator
from towerwatch_worker.training.records import Records

_VAE_TERMS = ("dice_loss", "reconstruction_loss", "kl_loss")


class Segmentation:
    def __init__(self, spec: ResolvedSpec, records: Records) -> None:
        self._spec = spec
        self.records = records
        self.index = records.index
        self.classes: Sequence[str] = records.facts.classes
        self.input_shape: Sequence[int] = (*spec.input.size, spec.input.channels)
        self._loss = VoxelLoss(spec.loss, len(self.classes))
        assert records.facts.volumes is not None
        self._cropper = Cropper(
            spec.input.size,
            spec.input.foreground_share or 0,
            changes_of(spec.input.augment, "volumes"),
            records.facts.volumes.spacing,
        )

        model = spec.model
        self._latent = (
            model.latent_size if isinstance(model, ResolvedVaeUnet3d) and model.vae else 0
        )
        # A graph of fixed shapes is half as large. Only a plug-in can have a batch norm, which
        # would count the copies that fill a ragged batch.
        rows = None if isinstance(model, Plugin) else -(-spec.batch_size // spec.all_towers)
        inputs = tf.TensorSpec([rows, *self.input_shape], tf.float32)
        self.training_metrics: Sequence[str] = ("macro_dice", "micro_dice", "accuracy")
        if self._latent:
            inputs = inputs, tf.TensorSpec([rows, self._latent], tf.float32)
            self.training_metrics = (*self.training_metrics, *_VAE_TERMS)
        self.signature: Signature = inputs, tf.TensorSpec([rows, *spec.input.size], tf.uint8)
        self.validation_signature: Signature = windows_signature(spec), ()
        # Validation has a table of its own, whatever `watch` says: its scores are made from it.
        self.columns: Mapping[Split, Sequence[Column]] = {
            "train": ("loss", "dice") if spec.watch.examples else ()
        }

    def load(self, indices: NDArray[np.intp], epoch: int) -> Examples:
        crops = (self._crop(index, epoch) for index in indices.tolist())
        volumes, labels = map(np.stack, zip(*crops, strict=True))
        if not self._latent:
            return volumes, labels
        sources = (generator(Stream.NOISE, self._spec.seed, epoch, n) for n in indices.tolist())
        noise = [random.standard_normal(self._latent, np.float32) for random in sources]
        return (volumes, np.stack(noise)), labels

    def _crop(self, index: int, epoch: int) -> Crop:
        random = generator(Stream.AUGMENTATION, self._spec.seed, epoch, index)
        with self.records.opened(index) as record:
            return self._cropper(Case.open(record), random)

    def depict(self, indices: NDArray[np.intp], epoch: int) -> Image.Image:
        slices = [axial_slice(*self._crop(index, epoch)) for index in indices.tolist()]
        return contact_sheet(np.stack(slices))

    def prepare(self, model: keras.Model) -> None:
        if self._spec.loss.prior is not None:
            start_at_prior(model, self._spec.loss.prior)

    def measure(self, outputs: Any, inputs: Any, targets: tf.Tensor) -> dict[str, tf.Tensor]:
        logits, *of_vae = tf.nest.flatten(outputs)
        voxels = int(np.prod(self._spec.input.size))
        logits = tf.reshape(logits, [-1, voxels, logits.shape[-1]])
        # TensorFlow keeps most int32 tensors off a GPU.
        labels = tf.cast(tf.reshape(targets, [-1, voxels]), tf.int64)
        figures = self._loss.from_sums(self._loss.sums(logits, labels))._asdict()
        if of_vae:
            dice, (error, divergence) = figures["loss"], vae_losses(inputs[0], *of_vae)
            loss = self._spec.loss
            figures |= zip(_VAE_TERMS, (dice, error, divergence), strict=True)
            figures["loss"] += loss.reconstruction_weight * error + loss.kl_weight * divergence
        scores = crop_scores(logits, labels, len(self.classes))
        return {**figures, **scores, "dice": scores["macro_dice"]}

    def judge(self, model: keras.Model, inputs: tf.Tensor, _: Any) -> dict[str, tf.Tensor]:
        return {"probabilities": self._loss.probabilities(model(inputs, training=False))}

    def score(self, judge: Judge, members: NDArray[np.intp], size: int, _threads: int) -> Figures:
        spec, classes = self._spec, len(self.classes)
        segmenter = Segmenter(
            spec,
            classes,
            spec.validation.tta,
            lambda windows: judge((windows, ()))["probabilities"],
            size,
        )
        numbers = np.arange(classes, dtype=np.uint8)
        return end_to_end(case_scoring.score_cases(segmenter, self.records, members, numbers))

    def sum_up(self, figures: Figures) -> Evaluation:
        regions = self._spec.validation.regions or {}
        return case_scoring.summed_up(figures, self.index, self.classes, regions)

    def export(self, model: keras.Model) -> keras.Model:
        activation = self._loss.activation(model.output.shape[-1])
        probabilities = keras.layers.Activation(activation, name="probabilities")(model.output)
        return keras.Model(model.input, probabilities, name=model.name)

    def card(self, export: keras.Model, metrics: dict[str, float], origin: Origin) -> Card:
        return segmenter_card(self._spec, self.records.facts, export, metrics, origin)

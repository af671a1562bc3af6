"""What a segmenter makes of whole volumes: the same in validation, evaluation and prediction."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.spec.parts import Tta
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.volume_models import VolumeModel
from towerwatch_worker.tasks.voxel_losses import VoxelLoss
from towerwatch_worker.volumes.windows import Tiling, Volume, decide

_VOXELS_AT_A_TIME = 1 << 20


def tiling_of(spec: ResolvedSpec) -> Tiling:
    window, overlap = spec.validation.window, spec.validation.overlap
    assert window is not None
    assert overlap is not None
    multiple = spec.model.multiple if isinstance(spec.model, VolumeModel) else 1
    return Tiling(list(map(min, spec.input.size, window)), window, multiple, overlap)


def windows_signature(spec: ResolvedSpec) -> tf.TensorSpec:
    """A side that can have only one length is fixed, which makes for a quicker graph."""
    tiling = tiling_of(spec)
    sides = [a if a == b else None for a, b in zip(tiling.smallest, tiling.largest, strict=True)]
    return tf.TensorSpec([None, *sides, spec.input.channels], tf.float32)


class Segmenter:
    def __init__(
        self,
        spec: ResolvedSpec,
        classes: int,
        tta: Tta,
        run: Callable[[Volume], Volume],
        batch_size: int,
    ) -> None:
        """`run` gives the probabilities for a batch of windows."""
        self.classes = classes
        self._tiling = tiling_of(spec)
        self._loss = VoxelLoss(spec.loss, classes)
        self._flips = tta == "flips"
        self._run = run
        self._batch_size = batch_size

    def probabilities(self, image: Volume) -> Volume:
        return self._tiling.probabilities(image, self._run, self._batch_size, flips=self._flips)

    def decide(self, probabilities: Volume, shape: Sequence[int]) -> NDArray[np.uint8]:
        return decide(probabilities, self.classes, shape)

    def loss(self, probabilities: Volume, labels: NDArray[np.uint8]) -> float:
        """Of the whole volume, on the grid that the model works on. The VAE has no part in it."""
        voxels, truth = probabilities.reshape(1, labels.size, -1), labels.reshape(1, -1)
        sums = []
        for start in range(0, labels.size, _VOXELS_AT_A_TIME):
            part = np.s_[:, start : start + _VOXELS_AT_A_TIME]
            sums.append(self._loss.sums(self._loss.logits(voxels[part]), truth[part].astype("i8")))
        return float(self._loss.from_sums(tf.add_n(sums)).loss[0])

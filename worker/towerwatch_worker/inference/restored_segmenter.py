"""A checkpoint's segmenter, fed as its run's validation fed it."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.spec.parts import Tta
from towerwatch.wire.protocol import TrainedModel
from towerwatch_worker.child.context import JobContext, JobError, JobInterruptedError
from towerwatch_worker.inference.restored import restored_model
from towerwatch_worker.models.folding import folded
from towerwatch_worker.tasks.segmenter import Segmenter, windows_signature
from towerwatch_worker.tasks.voxel_losses import VoxelLoss
from towerwatch_worker.volumes.limits import why_too_large
from towerwatch_worker.volumes.windows import Volume


class RestoredSegmenter(Segmenter):
    """A stop ends its work between two batches of windows, with `JobInterruptedError`."""

    def __init__(
        self,
        trained: TrainedModel,
        tta: Tta,
        context: JobContext,
        channels: list[int] | None = None,
    ) -> None:
        """`channels` are those of an image that the model reads, if not all in their order."""
        self._channels = channels
        spec, classes = trained.spec, len(trained.classes)
        model, loss = restored_model(trained, context), VoxelLoss(spec.loss, classes)
        if not context.devices.gpus:
            model = folded(model)
        graph = tf.function(
            lambda windows: loss.probabilities(model(windows, training=False)),
            [windows_signature(spec)],
            autograph=False,
        )

        def run(windows: Volume) -> Volume:
            if context.stop.is_set():
                raise JobInterruptedError
            return np.asarray(graph(windows))

        super().__init__(
            spec, classes, tta, run, max(1, spec.validation.batch_size // spec.all_towers)
        )

    def probabilities(self, image: Volume) -> Volume:
        image = image if self._channels is None else image[..., self._channels]
        # Another data set's import has reckoned with its own classes, which may be fewer.
        if excess := why_too_large(image.shape[:3], image.shape[3], self.classes):
            raise JobError(f"A case has {excess} Crop it, and import the data set again.")
        return super().probabilities(image)

    def mask(self, image: Volume, shape: Sequence[int]) -> NDArray[np.uint8]:
        """From a prepared (x, y, z, channel) image to class numbers on a grid of `shape`."""
        return self.decide(self.probabilities(image), shape)

"""A checkpoint's model, built again from its spec, and the way to feed it that validation has."""

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

from towerwatch.spec.parts import VIEWS, Tta
from towerwatch.wire.protocol import TrainedModel
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.models.heads import EMBEDDING_LAYER
from towerwatch_worker.models.taps import tapped
from towerwatch_worker.models.twin import Twin
from towerwatch_worker.pictures import fit_within
from towerwatch_worker.tasks.preprocessing import views
from towerwatch_worker.weights.safetensors_files import open_safetensors
from towerwatch_worker.weights.stored import WeightsError


def restored_model(trained: TrainedModel, context: JobContext) -> keras.Model:
    """It returns logits."""
    spec = trained.spec
    twin = Twin(spec.model, (*spec.input.size, spec.input.channels), len(trained.classes))
    try:
        with open_safetensors(context.blob(trained.state)) as state:
            twin.load({path: stored.read() for path, stored in state.tensors.items()})
    except WeightsError as error:
        raise JobError(f"The checkpoint cannot be read. {error}") from error
    return twin.model


class Restored:
    """A classifier."""

    def __init__(self, trained: TrainedModel, tta: Tta, context: JobContext) -> None:
        spec = trained.spec
        shape = (*spec.input.size, spec.input.channels)
        self._trained = trained
        self._tta = tta
        self.model = restored_model(trained, context)
        """Returns logits."""
        self.signature = tf.TensorSpec([None, VIEWS[tta], *shape], tf.uint8)
        views_on_a_tower = (
            spec.validation.batch_size * VIEWS[spec.validation.tta] // spec.all_towers
        )
        self.batch_size = max(1, views_on_a_tower // VIEWS[tta])
        """It takes no more memory than the run's validation did."""

    def views(self, picture: Image.Image) -> NDArray[np.uint8]:
        """Shards store a picture without loss, so shrinking it is all that an import adds."""
        assert self._trained.max_side is not None
        spec, stored = self._trained.spec, fit_within(picture, self._trained.max_side)
        return views(stored, spec.input, spec.validation.kept_share, self._tta)

    def with_embedding(self) -> keras.Model:
        """A model that returns the embedding and the logits, from one pass."""
        return tapped(self.model, lambda _, layer: layer.name == EMBEDDING_LAYER)[1]

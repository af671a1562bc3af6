"""A model as it is validated, exported and used: in float32, and of stock layers alone.

A segmenter of ours has no VAE here, and takes volumes of any size.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
from numpy.typing import NDArray

from towerwatch.spec.models import ResolvedModel
from towerwatch.spec.volume_models import VaeUnet3d, VolumeModel
from towerwatch_worker.child.context import JobError
from towerwatch_worker.models.building import build_model, take_in_weights, weights_by_path
from towerwatch_worker.models.stand_in import StandIn


class Twin:
    def __init__(self, spec: ResolvedModel, input_shape: Sequence[int], classes: int) -> None:
        if isinstance(spec, VaeUnet3d):
            spec = spec.model_copy(update={"vae": False})
        any_size = (None, None, None, input_shape[-1])
        built = build_model(
            spec, any_size if isinstance(spec, VolumeModel) else input_shape, classes
        )
        self._weights = weights_by_path(built)
        self._stock = {
            layer: layer.stock_layer() for layer in built.layers if isinstance(layer, StandIn)
        }
        self.model = built
        """Returns logits."""
        if self._stock:
            self.model = keras.models.clone_model(
                built, built.input, clone_function=lambda layer: self._stock.get(layer, layer)
            )

    def load(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """`arrays` has the trained model's variables by path."""
        for path, weight in self._weights.items():
            if path not in arrays or arrays[path].shape != tuple(weight.shape):
                raise JobError(
                    f"The checkpoint does not fit this model: it has no {path} of shape "
                    f"{tuple(weight.shape)}."
                )
            weight.assign(arrays[path])
        take_in_weights(self.model)
        for stand_in, stock in self._stock.items():
            stock.set_weights(stand_in.stock_weights())

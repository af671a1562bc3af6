"""Find a model by the name in its spec.

A model takes pixels from 0 to 255, or a normalized volume, and returns logits. It is a functional
model of stock layers (or of `StandIn`s for them), each with an explicit name. Keras allows no slash
in one, so dots mark scopes: the kernel of the layer `head.logits` is known everywhere else as
`head/logits/kernel`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras

from towerwatch_worker.models.convnet import convnet
from towerwatch_worker.models.fcn3d import fcn3d
from towerwatch_worker.models.keras_application import keras_application
from towerwatch_worker.models.plugins import plugin
from towerwatch_worker.models.resnet import resnet
from towerwatch_worker.models.resnet_v2 import resnet_v2
from towerwatch_worker.models.vae_unet3d import vae_unet3d

Builder = Callable[[Any, Sequence[Any], int], keras.Model]
"""From the spec's `model` section, the shape of one input and the number of classes."""

MODELS: dict[str, Builder] = {
    "convnet": convnet,
    "fcn3d": fcn3d,
    "keras_application": keras_application,
    "resnet": resnet,
    "plugin": plugin,
    "resnet_v2": resnet_v2,
    "vae_unet3d": vae_unet3d,
}

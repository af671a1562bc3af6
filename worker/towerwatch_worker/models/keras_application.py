"""Keras's stock backbones, under their own layer names, each behind its own preprocessing."""

import re
import warnings
from collections.abc import Callable, Sequence

import keras
from keras import layers

from towerwatch.spec.models import KerasApplication
from towerwatch_worker.models.heads import linear_head
from towerwatch_worker.models.imagenet import centred_bgr, from_minus_one_to_one, standardized

_PREPROCESSING: dict[str, Callable[[keras.KerasTensor], keras.KerasTensor]] = {
    r"DenseNet\d+": standardized,
    r"ResNet\d+|VGG\d+": centred_bgr,
    r"InceptionV3|MobileNet(V2)?|ResNet\d+V2|Xception": from_minus_one_to_one,
    r"EfficientNet\w+|MobileNetV3\w+": lambda pixels: pixels,  # They have it inside.
}


def keras_application(
    spec: KerasApplication, input_shape: Sequence[int], classes: int
) -> keras.Model:
    (preprocess,) = (
        how for family, how in _PREPROCESSING.items() if re.fullmatch(family, spec.application)
    )
    pixels = keras.Input(input_shape, name="pixels")
    with warnings.catch_warnings():
        # The MobileNets say which size's weights they would download, though none are asked for.
        warnings.filterwarnings("ignore", "`input_shape` is undefined or non-square")
        backbone = getattr(keras.applications, spec.application)(
            weights=None,
            include_top=False,
            input_tensor=preprocess(pixels),
            input_shape=tuple(input_shape),
        )
    for layer in backbone.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = spec.norm_momentum
    x = layers.GlobalAveragePooling2D(name="average")(backbone.output)
    return keras.Model(pixels, linear_head(x, classes, spec.dropout), name=spec.application)

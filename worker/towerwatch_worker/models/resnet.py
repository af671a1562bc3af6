"""He et al.'s first ResNet, with timm's layout and layer names, so that its weights fit."""

from collections.abc import Sequence

import keras
from keras import layers

from towerwatch.spec.models import Resnet
from towerwatch_worker.models.convolution import convolved
from towerwatch_worker.models.heads import linear_head
from towerwatch_worker.models.imagenet import standardized

_UNITS = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
_WIDTH = 64
_EXPANSION = 4
_EPSILON = 1e-5


def resnet(spec: Resnet, input_shape: Sequence[int], classes: int) -> keras.Model:
    x = pixels = keras.Input(input_shape, name="pixels")
    if input_shape[-1] == 1:
        x = layers.Concatenate(name="preprocess.repeat")([x, x, x])
    x = convolved(standardized(x), _WIDTH, 7, "conv1", stride=2)
    x = layers.ReLU(name="act1")(_norm(spec, "bn1")(x))
    # PyTorch pads a pool with minus infinity. After a ReLU, zeros do the same.
    x = layers.ZeroPadding2D(1, name="maxpool.pad")(x)
    x = layers.MaxPooling2D(3, strides=2, name="maxpool")(x)
    for stage, units in enumerate(_UNITS[spec.depth]):
        for unit in range(units):
            stride = 2 if stage > 0 and unit == 0 else 1
            x = _unit(x, spec, _WIDTH << stage, stride, f"layer{stage + 1}.{unit}")
    x = layers.GlobalAveragePooling2D(name="average")(x)
    return keras.Model(pixels, linear_head(x, classes, spec.dropout), name="resnet")


def _unit(
    x: keras.KerasTensor, spec: Resnet, width: int, stride: int, scope: str
) -> keras.KerasTensor:
    basic = [(width, 3, stride), (width, 3, 1)]
    bottleneck = [(width, 1, 1), (width, 3, stride), (width * _EXPANSION, 1, 1)]
    convolutions = basic if spec.depth < 50 else bottleneck
    branch = x
    for n, (filters, size, step) in enumerate(convolutions, 1):
        branch = convolved(branch, filters, size, f"{scope}.conv{n}", stride=step)
        branch = _norm(spec, f"{scope}.bn{n}")(branch)
        if n < len(convolutions):
            branch = layers.ReLU(name=f"{scope}.act{n}")(branch)
    if stride > 1 or branch.shape[-1] != x.shape[-1]:
        x = convolved(x, branch.shape[-1], 1, f"{scope}.downsample.0", stride=stride)
        x = _norm(spec, f"{scope}.downsample.1")(x)
    x = layers.Add(name=f"{scope}.sum")([x, branch])
    return layers.ReLU(name=f"{scope}.act{len(convolutions)}")(x)


def _norm(spec: Resnet, name: str) -> layers.BatchNormalization:
    return layers.BatchNormalization(momentum=spec.norm_momentum, epsilon=_EPSILON, name=name)

"""The convolution of both ResNets."""

import keras
from keras import layers


def convolved(
    x: keras.KerasTensor, filters: int, size: int, name: str, *, stride: int = 1, bias: bool = False
) -> keras.KerasTensor:
    """Slim and PyTorch pad both ends alike, which SAME with a stride does not."""
    if stride > 1 and size > 1:
        x = layers.ZeroPadding2D(size // 2, name=f"{name}.pad")(x)
    padding = "valid" if stride > 1 else "same"
    return layers.Conv2D(
        filters, size, stride, padding, use_bias=bias, kernel_initializer="he_normal", name=name
    )(x)

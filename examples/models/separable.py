"""A model of one's own: `towerwatch up --models examples/models`, and examples/own-model.yaml."""

import keras
from keras import layers

import towerwatch


@towerwatch.register_model("separable")
def separable(
    input_shape: tuple[int, ...],
    classes: int,
    *,
    width: int = 32,
    blocks: int = 3,
    dropout: float = 0.2,
) -> keras.Model:
    """Residual blocks of depthwise-separable convolutions. Each halves the picture."""
    pixels = keras.Input(input_shape)
    x = layers.Rescaling(1 / 127.5, offset=-1, name="rescale")(pixels)
    x = layers.Conv2D(width, 3, padding="same", activation="relu", name="stem.conv")(x)
    for number in range(1, blocks + 1):
        x = block(x, width * 2**number, f"block{number}")
    x = layers.GlobalAveragePooling2D(name="head.embedding")(x)
    x = layers.Dropout(dropout, name="head.dropout")(x)
    return keras.Model(pixels, layers.Dense(classes, name="head.logits")(x))


def block(x: keras.KerasTensor, filters: int, scope: str) -> keras.KerasTensor:
    shortcut = layers.Conv2D(filters, 1, strides=2, name=f"{scope}.shortcut")(x)
    x = layers.SeparableConv2D(filters, 3, 2, "same", use_bias=False, name=f"{scope}.conv")(x)
    x = layers.BatchNormalization(momentum=0.9, name=f"{scope}.norm")(x)
    return layers.ReLU(name=f"{scope}.relu")(x + shortcut)

"""Models with the faults that people's own have, for a worker's `--models`."""

import keras
from keras import layers, ops

import towerwatch


@towerwatch.register_model("plain")
def plain(input_shape, classes, *, depth=3, activation="relu", biases=None):
    """Dense layers with no normalization. `biases` starts those of some layers elsewhere."""
    x = pixels = keras.Input(input_shape)
    x = layers.Flatten()(layers.Rescaling(1 / 255)(x))
    for name in (f"hidden{n + 1}" for n in range(depth)):
        start = keras.initializers.Constant((biases or {}).get(name, 0))
        x = layers.Dense(48, activation, bias_initializer=start, name=name)(x)
    return keras.Model(pixels, layers.Dense(classes, name="head.logits")(x))


@towerwatch.register_model("dividing")
def dividing(input_shape, classes):
    """A nested model divides each picture by its brightness, and a black one has none."""
    given, pixels = keras.Input(input_shape), keras.Input(input_shape)
    flat = layers.Flatten()(given)
    scaled = flat / ops.mean(flat, axis=1, keepdims=True)
    x = keras.Model(given, scaled, name="prepare")(pixels)
    x = layers.Dense(32, "relu", name="hidden")(x)
    return keras.Model(pixels, layers.Dense(classes, name="head.logits")(x))

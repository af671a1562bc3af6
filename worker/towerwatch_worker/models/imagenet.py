"""The three ways in which ImageNet models expect their pixels, as stock layers with no weights."""

import keras
from keras import layers

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BGR_MEAN = (103.939, 116.779, 123.68)


def standardized(pixels: keras.KerasTensor) -> keras.KerasTensor:
    """As for PyTorch's models: each channel has a mean of 0 and a deviation of 1."""
    scale = [1 / (255 * deviation) for deviation in _DEVIATION]
    offset = [-mean / deviation for mean, deviation in zip(_MEAN, _DEVIATION, strict=True)]
    return layers.Rescaling(scale, offset, name="preprocess.rescale")(pixels)


def from_minus_one_to_one(pixels: keras.KerasTensor) -> keras.KerasTensor:
    return layers.Rescaling(1 / 127.5, -1, name="preprocess.rescale")(pixels)


def centred_bgr(pixels: keras.KerasTensor) -> keras.KerasTensor:
    """As for Caffe's models: blue first, less the mean, and not scaled."""
    # No stock layer picks a channel, but a channels-first crop cuts the last axis.
    channels = [
        layers.Cropping2D(
            ((0, 0), (index, 2 - index)), data_format="channels_first", name=f"preprocess.{colour}"
        )(pixels)
        for index, colour in ((2, "blue"), (1, "green"), (0, "red"))
    ]
    x = layers.Concatenate(name="preprocess.bgr")(channels)
    return layers.Rescaling(1, [-mean for mean in _BGR_MEAN], name="preprocess.rescale")(x)

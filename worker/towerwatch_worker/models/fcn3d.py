"""A fully convolutional net: scores on a coarse grid, and one learned step back to full size."""

from collections.abc import Sequence

import keras
import numpy as np
from keras import layers
from numpy.typing import NDArray

from towerwatch.spec.volume_models import Fcn3d


def fcn3d(spec: Fcn3d, input_shape: Sequence[int | None], classes: int) -> keras.Model:
    x = volume = keras.Input(input_shape, name="volume")
    first = 1 << (spec.stride.bit_length() // 2)
    pools = {1: first, 2: spec.stride // first}
    for n, filters in enumerate(spec.filters, start=1):
        x = layers.Conv3D(
            filters,
            3,
            padding="same",
            activation="relu",
            use_bias=False,
            kernel_initializer="he_normal",
            name=f"conv{n}",
        )(x)
        if pools.get(n, 1) > 1:
            x = layers.MaxPooling3D(pools[n], name=f"pool{n}")(x)
    x = layers.Dropout(spec.dropout, name="head.dropout")(x)
    x = layers.Conv3D(classes, 1, use_bias=False, name="head.scores")(x)
    # A kernel of twice the stride reaches every voxel, from two coarse ones along each axis.
    enlarge = layers.Conv3DTranspose(
        classes, 2 * spec.stride, spec.stride, "same", use_bias=False, name="head.logits"
    )
    logits = enlarge(x)
    enlarge.kernel.assign(_trilinear(spec.stride, classes))
    return keras.Model(volume, logits, name="fcn3d")


def _trilinear(stride: int, classes: int) -> NDArray[np.float32]:
    """The kernel that interpolates each class's scores."""
    ramp = 1 - np.abs(np.arange(2 * stride) + 0.5 - stride) / stride
    kernel = np.einsum("x,y,z,oi->xyzoi", ramp, ramp, ramp, np.eye(classes))
    return np.asarray(kernel, np.float32)

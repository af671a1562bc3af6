"""The blocks of `vae_unet3d`, and its steps between levels."""

import math
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import KerasTensor, layers

from towerwatch.spec.volume_models import VaeUnet3d

_NORM_EPSILON = 1e-5


@dataclass(frozen=True)
class Parts:
    spec: VaeUnet3d

    def block(self, x: KerasTensor, filters: int, scope: str) -> KerasTensor:
        """Two convolutions, beside a shortcut with Roy et al.'s channel and spatial gates."""
        shortcut = self.convolution(filters, 1, f"{scope}.shortcut")(x)
        spatial = self.convolution(
            1, 1, f"{scope}.spatial_gate", activation="sigmoid", use_bias=False
        )
        gates = [self._channel_gate(shortcut, f"{scope}.channel_gate"), spatial(shortcut)]
        gate = layers.Add(name=f"{scope}.gates")(gates)
        gated = layers.Multiply(name=f"{scope}.gated")([shortcut, gate])
        for n in (1, 2):
            x = self.normalized(x, filters, f"{scope}.conv{n}")
        return layers.Add(name=f"{scope}.sum")([gated, x])

    def down(self, x: KerasTensor, filters: int, scope: str) -> KerasTensor:
        if self.spec.downsampling == "conv":
            return self.normalized(x, filters, scope, strides=2)
        pooling = (
            layers.MaxPooling3D if self.spec.downsampling == "max" else layers.AveragePooling3D
        )
        return pooling(2, name=scope)(x)

    def up(self, x: KerasTensor, filters: int, scope: str) -> KerasTensor:
        if self.spec.upsampling == "conv":
            return self.normalized(x, filters, scope, kind=layers.Conv3DTranspose, strides=2)
        x = self.convolution(filters, 1, scope)(x)
        return layers.UpSampling3D(name=f"{scope}.repeat")(x)

    def normalized(self, x: KerasTensor, filters: int, scope: str, **options: Any) -> KerasTensor:
        """A 3x3x3 convolution, group norm and ReLU."""
        groups = math.gcd(self.spec.groups, filters)
        # A group of one channel has its bias subtracted again, so that could never learn.
        x = self.convolution(filters, 3, scope, use_bias=groups < filters, **options)(x)
        x = layers.GroupNormalization(groups, epsilon=_NORM_EPSILON, name=f"{scope}.norm")(x)
        return layers.ReLU(name=f"{scope}.relu")(x)

    def convolution(
        self, filters: int, size: int, name: str, kind: Any = layers.Conv3D, **options: Any
    ) -> keras.Layer:
        return kind(filters, size, padding="same", name=name, **self._kernel(), **options)

    def dense(self, units: int, name: str, **options: Any) -> layers.Dense:
        return layers.Dense(units, name=name, **self._kernel(), **options)

    def _kernel(self) -> dict[str, Any]:
        penalty = keras.regularizers.L2(self.spec.l2_scale) if self.spec.l2_scale else None
        return {"kernel_regularizer": penalty}

    def _channel_gate(self, x: KerasTensor, scope: str) -> KerasTensor:
        filters = x.shape[-1]
        units = max(2, filters // self.spec.reduction)
        squeeze = self.dense(units, f"{scope}.squeeze", activation="relu", use_bias=False)
        x = squeeze(layers.GlobalAveragePooling3D(name=f"{scope}.average")(x))
        # A channel's mean hardly differs between crops, so a unit that starts off stays off.
        # Of two opposite units, one is always on.
        kernel = np.array(squeeze.kernel.numpy())
        kernel[:, 1] = -kernel[:, 0]
        squeeze.kernel.assign(kernel)
        x = self.dense(filters, f"{scope}.excite", activation="sigmoid", use_bias=False)(x)
        return layers.Reshape((1, 1, 1, filters), name=f"{scope}.spread")(x)

"""Myronenko's U-Net, whose VAE branch makes the encoder keep enough to rebuild its input."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import KerasTensor, layers

from towerwatch.spec.volume_models import ResolvedVaeUnet3d
from towerwatch_worker.models.unet_parts import Parts


def vae_unet3d(spec: ResolvedVaeUnet3d, input_shape: Sequence[Any], classes: int) -> keras.Model:
    """With the VAE, from (volume, noise) to (logits, reconstruction, mean, log-variance).

    The noise is an input so that an example gets the same on whichever tower it falls.
    """
    parts, volume = Parts(spec), keras.Input(input_shape, name="volume")
    widths = [spec.base_filters << level for level in range(spec.depth)]
    *skips, bottom = _encoder(parts, layers.Dropout(spec.dropout, name="dropout")(volume), widths)

    x = bottom
    for level in reversed(range(spec.depth - 1)):
        scope = f"decoder.level{level + 1}"
        x = parts.up(x, widths[level], f"{scope}.up")
        x = layers.Concatenate(name=f"{scope}.join")([skips[level], x])
        x = parts.block(x, widths[level], f"{scope}.block")
    logits = parts.convolution(classes - 1, 1, "head.logits")(x)
    if not spec.vae:
        return keras.Model(volume, logits, name="vae_unet3d")
    noise = keras.Input([spec.latent_size], name="noise")
    outputs = (logits, *_vae(parts, bottom, noise, widths, input_shape[-1]))
    return keras.Model((volume, noise), outputs, name="vae_unet3d")


def _encoder(parts: Parts, x: KerasTensor, widths: list[int]) -> list[KerasTensor]:
    """Each level's output."""
    levels = []
    for level, width in enumerate(widths, start=1):
        scope, outputs = f"encoder.level{level}", []
        for n in range(1, level + 1):
            outputs.append(parts.block(x, width, f"{scope}.block{n}"))
            x = layers.Concatenate(name=f"{scope}.join{n}")(list(outputs)) if n > 1 else outputs[0]
        levels.append(x)
        if level < len(widths):
            x = parts.down(x, width, f"{scope}.down")
    return levels


def _vae(
    parts: Parts, x: KerasTensor, noise: KerasTensor, widths: list[int], channels: int
) -> tuple[KerasTensor, KerasTensor, KerasTensor]:
    x = parts.normalized(x, widths[0] // 2, "vae.down", strides=2)
    grid = x.shape[1:-1]
    x = layers.Flatten(name="vae.flatten")(x)
    mean = parts.dense(noise.shape[-1], "vae.mean")(x)
    log_variance = parts.dense(noise.shape[-1], "vae.log_variance")(x)
    x = mean + keras.ops.exp(log_variance / 2) * keras.ops.cast(noise, log_variance.dtype)

    x = parts.dense(math.prod(grid), "vae.expand", activation="relu")(x)
    x = parts.up(layers.Reshape((*grid, 1), name="vae.grid")(x), widths[-1], "vae.up")
    for level in reversed(range(len(widths) - 1)):
        x = parts.up(x, widths[level], f"vae.level{level + 1}.up")
        x = parts.block(x, widths[level], f"vae.level{level + 1}.block")
    return parts.convolution(channels, 3, "vae.reconstruction")(x), mean, log_variance

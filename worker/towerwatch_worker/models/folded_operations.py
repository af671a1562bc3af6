"""3D operations as a CPU does them best: with the depth folded into the batch, or into wide rows.

On most CPUs, TensorFlow's own 3D convolutions are many times slower than its 2D ones. Slices
are moved by `split` and `concat` because those, and their gradients, are plain copies: `pad` and
strided slices would take longer than the convolutions. A kernel must be no smaller than its stride.
"""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

_Length = Any
"""An integer, or a tensor where the length is known only as the graph runs."""


def convolution(x: tf.Tensor, kernel: tf.Tensor, strides: Sequence[int], padding: str) -> tf.Tensor:
    """`tf.nn.conv3d`, as the sum of a 2D convolution for each of the kernel's slices."""
    (batch, depth, *plane), taps, stride = _lengths(x), kernel.shape[0], strides[0]
    count, before = (depth - taps) // stride + 1, 0
    if padding == "SAME":
        count = -(-depth // stride)
        before = (taps - 1) // 2 if stride == 1 else ((count - 1) * stride + taps - depth) // 2
    padded = _padded(x, before, taps - 1 - before + count * stride - depth)
    parts = []
    for tap, weights in enumerate(tf.unstack(kernel)):
        slices = _slices(padded, tap, count * stride)
        if stride > 1:
            slices = tf.unstack(tf.reshape(slices, [batch * count, stride, -1]), axis=1)[0]
        slices = tf.reshape(slices, [batch * count, *plane])
        parts.append(tf.nn.conv2d(slices, weights, strides[1:], padding))
    total = tf.add_n(parts)
    return tf.reshape(total, [batch, count, *_lengths(total)[1:]])


def transposed_convolution(x: tf.Tensor, kernel: tf.Tensor, strides: Sequence[int]) -> tf.Tensor:
    """`tf.nn.conv3d_transpose` with SAME padding."""
    (batch, depth, *plane), taps, stride = _lengths(x), kernel.shape[0], strides[0]
    wide = [plane[0] * strides[1], plane[1] * strides[2], kernel.shape[3]]
    # Output slice `stride * n + phase` gets input slice `n + shift` through each of its taps.
    places = [divmod((taps - stride) // 2 - tap + stride - 1, stride) for tap in range(taps)]
    before = -min(shift for shift, _ in places)
    padded = _padded(x, before, max(shift for shift, _ in places))
    phases: list[list[tf.Tensor]] = [[] for _ in range(stride)]
    for (shift, rest), weights in zip(places, tf.unstack(kernel), strict=True):
        slices = tf.reshape(_slices(padded, before + shift, depth), [batch * depth, *plane])
        part = tf.nn.conv2d_transpose(slices, weights, [batch * depth, *wide], strides[1:], "SAME")
        phases[stride - 1 - rest].append(tf.reshape(part, [batch * depth, -1]))
    woven = tf.concat([tf.add_n(parts) for parts in phases], axis=1)
    return tf.reshape(woven, [batch, depth * stride, *wide])


def group_norm(
    x: tf.Tensor, groups: int, gamma: tf.Tensor, beta: tf.Tensor, epsilon: float
) -> tf.Tensor:
    """Sums and broadcasts are slow along a few channels, and quick along a whole row of voxels."""
    batch, depth, height, width, channels = _lengths(x)
    wide = tf.stack([batch, depth * height, width * channels])
    grouped = tf.stack([batch, width, groups, channels // groups])
    one_row = tf.stack([batch, 1, width * channels])
    voxels = tf.cast(depth * height * width, x.dtype)
    down, across = tf.constant(1), tf.constant(3)

    def channel_sums(rows: tf.Tensor) -> tf.Tensor:
        """Of (example, 1, group, member)."""
        return tf.reduce_sum(tf.reshape(tf.reduce_sum(rows, down), grouped), down, keepdims=True)

    def group_means(sums: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(sums, across, keepdims=True) / voxels

    def as_row(values: tf.Tensor) -> tf.Tensor:
        return tf.reshape(tf.broadcast_to(values, grouped), one_row)

    # The gradient that TensorFlow would derive has three times the operations.
    @tf.custom_gradient  # type: ignore[untyped-decorator]
    def normalized(rows: tf.Tensor, gamma: tf.Tensor, beta: tf.Tensor) -> Any:
        centered = rows - as_row(group_means(channel_sums(rows)))
        inverse = tf.math.rsqrt(group_means(channel_sums(tf.square(centered))) + epsilon)
        scale = gamma * inverse
        scale_row = as_row(scale)

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, ...]:
            of_beta, of_gamma = channel_sums(upstream), channel_sums(upstream * centered) * inverse
            by_variance = centered * as_row(group_means(of_gamma * scale) * inverse)
            of_rows = upstream * scale_row - by_variance - as_row(group_means(of_beta * scale))
            return of_rows, tf.reduce_sum(of_gamma, [0, 1]), tf.reduce_sum(of_beta, [0, 1])

        return centered * scale_row + as_row(beta), gradient

    gamma, beta = (tf.reshape(one, [groups, -1]) for one in (gamma, beta))
    return tf.reshape(normalized(tf.reshape(x, wide), gamma, beta), _lengths(x))


def _lengths(x: tf.Tensor) -> list[_Length]:
    return [tf.shape(x)[axis] if known is None else known for axis, known in enumerate(x.shape)]


def _padded(x: tf.Tensor, before: _Length, after: _Length) -> tf.Tensor:
    """As (example, slice, all the rest), with that many slices of zeros at each end."""
    batch, depth, height, width, channels = _lengths(x)
    rest = height * width * channels
    parts = [tf.reshape(x, [batch, depth, rest])]
    for place, count in ((0, before), (2, after)):
        if tf.is_tensor(count) or count > 0:
            parts.insert(place, tf.zeros([batch, _at_least_0(count), rest], x.dtype))
    return tf.concat(parts, axis=1)


def _at_least_0(count: _Length) -> _Length:
    return tf.maximum(count, 0) if tf.is_tensor(count) else count


def _slices(padded: tf.Tensor, start: int, count: _Length) -> tf.Tensor:
    if not tf.is_tensor(count) and padded.shape[1] == count:
        return padded
    return tf.split(padded, [start, count, -1], axis=1)[1]

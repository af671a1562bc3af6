"""Call a graph with a quarter of the Python that `tf.function` runs while the cores wait."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import tensorflow as tf


def as_graph(function: Callable[..., Any], signature: Sequence[Any]) -> Callable[..., Any]:
    """It is traced at its first call. Its arguments are not cast, and their shapes not checked."""
    traced = cache(tf.function(function, signature, autograph=False).get_concrete_function)

    def call(*arguments: Any) -> Any:
        flat, graph = tf.nest.flatten(arguments), traced()
        tensors = [one if isinstance(one, tf.Tensor) else tf.constant(one) for one in flat]
        return graph._call_flat(tensors, graph.captured_inputs)

    return call

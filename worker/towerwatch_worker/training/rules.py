"""The update rules. They are Keras's, in a form that can skip a step without a branch.

A branch would have the host wait for the loss. A skipped step has a gradient and a rate of zero
instead, and slots that forget nothing.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from towerwatch.spec.schema import ResolvedOptimizer

Update = Callable[..., None]
"""Takes one tower's copy of a weight, its gradient, the rate, and its slots by name."""

_EPSILON = 1e-7
_ADAM_BETA_2 = 0.999
_RMSPROP_RHO = 0.9


def slots_of(spec: ResolvedOptimizer) -> list[str]:
    if spec.name in ("adam", "adamw"):
        return ["momentum", "velocity"]
    return ["momentum"] * bool(spec.momentum) + ["velocity"] * (spec.name == "rmsprop")


def rule(spec: ResolvedOptimizer, applied: tf.Tensor, number: tf.Tensor) -> Update:
    """For the update of this number, counted from 1."""
    if spec.name in ("adam", "adamw"):
        return _adam(spec, applied, tf.cast(number, tf.float32))
    return _sgd(spec, applied) if spec.name == "sgd" else _rmsprop(spec, applied)


def _adam(spec: ResolvedOptimizer, applied: tf.Tensor, number: tf.Tensor) -> Update:
    shared = {
        "beta1": tf.where(applied, float(spec.momentum), 1.0),
        "beta2": tf.where(applied, _ADAM_BETA_2, 1.0),
        "beta1_power": float(spec.momentum) ** number,
        "beta2_power": _ADAM_BETA_2**number,
        "epsilon": tf.constant(_EPSILON),
    }

    def update(weight: Any, gradient: Any, rate: Any, momentum: Any, velocity: Any) -> None:
        handles = {"var": weight.handle, "m": momentum.handle, "v": velocity.handle}
        tf.raw_ops.ResourceApplyAdam(**handles, lr=rate, grad=gradient, **shared)

    return update


def _sgd(spec: ResolvedOptimizer, applied: tf.Tensor) -> Update:
    kept, moves = tf.where(applied, float(spec.momentum), 1.0), tf.cast(applied, tf.float32)

    def update(weight: Any, gradient: Any, rate: Any, momentum: Any = None) -> None:
        if momentum is None:
            tf.raw_ops.ResourceApplyGradientDescent(var=weight.handle, alpha=rate, delta=gradient)
            return
        descent = gradient * rate
        speed = momentum * kept - descent
        momentum.assign(speed, read_value=False)
        change = speed * kept - descent if spec.nesterov else speed
        weight.assign_add(change * moves, read_value=False)

    return update


def _rmsprop(spec: ResolvedOptimizer, applied: tf.Tensor) -> Update:
    kept, moves = tf.where(applied, float(spec.momentum), 1.0), tf.cast(applied, tf.float32)
    rho = tf.where(applied, _RMSPROP_RHO, 1.0)

    def update(weight: Any, gradient: Any, rate: Any, velocity: Any, momentum: Any = None) -> None:
        squares = rho * velocity + (1 - _RMSPROP_RHO) * tf.square(gradient)
        velocity.assign(squares, read_value=False)
        descent = rate * gradient / tf.sqrt(squares + _EPSILON)
        if momentum is not None:
            descent += momentum * kept
            momentum.assign(descent, read_value=False)
            descent *= moves
        weight.assign_sub(descent, read_value=False)

    return update

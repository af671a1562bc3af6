"""Turn the towers' gradients into one update: sum, clip, penalize, apply.

Keras supplies the update rules and no more. Its `apply` clips each tower's gradient before the
sum, always decouples weight decay, and cannot be skipped under `tf.cond`.
"""

from collections.abc import Callable
from functools import partial

import keras
import tensorflow as tf

from towerwatch.spec.schema import ResolvedOptimizer
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.scoping import select
from towerwatch_worker.training.towers import Towers

_RULES: dict[str, Callable[[ResolvedOptimizer], keras.Optimizer]] = {
    "adam": lambda spec: keras.optimizers.Adam(beta_1=spec.momentum),
    "adamw": lambda spec: keras.optimizers.Adam(beta_1=spec.momentum),
    "rmsprop": lambda spec: keras.optimizers.RMSprop(momentum=spec.momentum),
    "sgd": lambda spec: keras.optimizers.SGD(momentum=spec.momentum, nesterov=bool(spec.nesterov)),
}
_SLOTS = ("momentum", "velocity")


class Optimizer:
    """Make it in the strategy's scope, and call it outside the replicas."""

    def __init__(self, spec: ResolvedOptimizer, network: Network, towers: Towers) -> None:
        self._spec = spec
        self._weights = network.trainable
        self._towers = towers
        self._rule = _RULES[spec.name](spec)
        self._rule.build(list(self._weights.values()))

        exempt = select(network.weights, spec.no_decay_scopes, "optimizer.no_decay_scopes")
        kernels = {path for path, weight in self._weights.items() if len(weight.shape) > 1}
        self._decayed = kernels - exempt if spec.weight_decay else set()
        last_layers = spec.last_layer_scopes if spec.last_layer_multiplier != 1 else []
        self._boosted = select(network.weights, last_layers, "optimizer.last_layer_scopes")

    def variables(self) -> dict[str, keras.Variable]:
        """The count of applied updates, and each slot under the path of its weight."""
        found = {"updates": self._rule.iterations}
        for slot in _SLOTS:
            # Keras makes them in the weights' order. Their names need not be unique.
            if slots := [one for one in self._rule.variables if one.name.endswith(f"_{slot}")]:
                paths = (f"{slot}/{path}" for path in self._weights)
                found.update(zip(paths, slots, strict=True))
        return found

    def all_reduce(self, gradients: list[tf.distribute.DistributedValues]) -> list[tf.Tensor]:
        """The sum of each gradient over the towers, mirrored on all of them."""
        destinations = [weight.value for weight in self._weights.values()]
        pairs = list(zip(gradients, destinations, strict=True))
        return list(self._towers.strategy.extended.batch_reduce_to("SUM", pairs))

    def apply(
        self, gradients: list[tf.Tensor], factor: tf.Tensor, norm: tf.Tensor, rate: tf.Tensor
    ) -> None:
        """The gradient is `factor` times what `all_reduce` gave, and `norm` is its norm."""
        if (limit := self._spec.clip_norm) is not None:
            factor *= limit / tf.maximum(norm, limit)
        # For SGD a faster rate is a larger gradient. Adam would divide a larger gradient away.
        faster = rate * self._spec.last_layer_multiplier
        for (path, weight), gradient in zip(self._weights.items(), gradients, strict=True):
            update = partial(self._update, path, factor, faster if path in self._boosted else rate)
            self._towers.strategy.extended.update(weight.value, update, (gradient,), group=False)
        self._rule.iterations.assign_add(1)

    def _update(
        self, path: str, factor: tf.Tensor, rate: tf.Tensor, copy: tf.Variable, gradient: tf.Tensor
    ) -> None:
        """`copy` is one tower's."""
        weight = self._weights[path]
        gradient *= factor
        if weight.regularizer is not None:
            gradient += _slope(weight.regularizer, copy.read_value())
        if path in self._decayed:
            decay = self._spec.weight_decay * copy
            if self._spec.name == "adamw":
                copy.assign_sub(rate * decay)
            else:
                gradient += decay
        self._rule.update_step(gradient, copy, rate)
        if weight.constraint is not None:
            copy.assign(weight.constraint(copy.read_value()))


def _slope(penalty: Callable[[tf.Tensor], tf.Tensor], at: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        tape.watch(at)
        value = penalty(at)
    return tape.gradient(value, at, unconnected_gradients="zero")

"""Turn the towers' gradients into one update: sum, clip, penalize, apply.

Keras's optimizers clip each tower's gradient before the sum, always decouple weight decay, and
cannot skip a step on several towers.
"""

import keras
import tensorflow as tf

from towerwatch.spec.schema import ResolvedOptimizer
from towerwatch_worker.training import rules
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.scoping import select
from towerwatch_worker.training.towers import Towers


class Optimizer:
    """Make it in the strategy's scope, and call it outside the replicas."""

    def __init__(self, spec: ResolvedOptimizer, network: Network, towers: Towers) -> None:
        self._spec = spec
        self._weights = network.trainable
        self._towers = towers
        self._updates = tf.Variable(0, dtype=tf.int64, trainable=False)
        self._slots = {
            path: {
                slot: tf.Variable(tf.zeros(weight.shape), trainable=False)
                for slot in rules.slots_of(spec)
            }
            for path, weight in self._weights.items()
        }

        exempt = select(network.weights, spec.no_decay_scopes, "optimizer.no_decay_scopes")
        kernels = {path for path, weight in self._weights.items() if len(weight.shape) > 1}
        self._decayed = kernels - exempt if spec.weight_decay else set()
        last_layers = spec.last_layer_scopes if spec.last_layer_multiplier != 1 else []
        self._boosted = select(network.weights, last_layers, "optimizer.last_layer_scopes")

    def variables(self) -> dict[str, tf.Variable]:
        """The count of applied updates, and each slot under the path of its weight."""
        found = {"updates": self._updates}
        for path, slots in self._slots.items():
            found |= {f"{name}/{path}": slot for name, slot in slots.items()}
        return found

    def all_reduce(self, gradients: list[tf.distribute.DistributedValues]) -> list[tf.Tensor]:
        """The sum of each gradient over the towers, mirrored on all of them."""
        destinations = [weight.value for weight in self._weights.values()]
        pairs = list(zip(gradients, destinations, strict=True))
        return list(self._towers.strategy.extended.batch_reduce_to("SUM", pairs))

    def apply(
        self,
        gradients: list[tf.Tensor],
        factor: tf.Tensor,
        norm: tf.Tensor,
        rate: tf.Tensor,
        applied: tf.Tensor,
    ) -> None:
        """The gradient is `factor` times what `all_reduce` gave, and `norm` is its norm.

        Unless `applied`, nothing changes, whatever the gradient holds.
        """
        if (limit := self._spec.clip_norm) is not None:
            factor *= limit / tf.maximum(norm, limit)
        factor, rate = tf.where(applied, factor, 0.0), tf.where(applied, rate, 0.0)
        # For SGD a faster rate is a larger gradient. Adam would divide a larger gradient away.
        faster = rate * self._spec.last_layer_multiplier
        rule = rules.rule(self._spec, applied, self._updates.read_value() + 1)
        moves = tf.cast(applied, tf.float32)

        def update(copy: tf.Variable, gradient: tf.Tensor, path: str, **slots: tf.Variable) -> None:
            """`copy` and `slots` are one tower's."""
            weight, own_rate = self._weights[path], faster if path in self._boosted else rate
            gradient = _times(gradient, factor)
            if weight.regularizer is not None:
                gradient += _slope(weight.regularizer, copy.read_value(), moves)
            if path in self._decayed and self._spec.name == "adamw":
                copy.assign_sub(_times(copy, own_rate * self._spec.weight_decay), read_value=False)
            elif path in self._decayed:
                gradient += _times(copy, moves * self._spec.weight_decay)
            rule(copy, gradient, own_rate, **slots)
            if weight.constraint is not None:
                copy.assign(tf.where(applied, weight.constraint(copy.read_value()), copy))

        on_each = self._towers.strategy.extended.update
        for (path, weight), gradient in zip(self._weights.items(), gradients, strict=True):
            on_each(weight.value, update, (gradient, path), self._slots[path], group=False)
        self._updates.assign_add(tf.cast(applied, tf.int64))


def _times(tensor: tf.Tensor, factor: tf.Tensor) -> tf.Tensor:
    """Zero if `factor` is, even where `tensor` is not finite."""
    return tf.raw_ops.MulNoNan(x=tensor, y=factor)


def _slope(penalty: keras.Regularizer, at: tf.Tensor, times: tf.Tensor) -> tf.Tensor:
    if type(penalty) is keras.regularizers.L2:  # The usual one, in a fifth of the operations.
        return _times(at, times * (2 * float(penalty.l2)))
    with tf.GradientTape() as tape:
        tape.watch(at)
        value = penalty(at)
    return _times(tape.gradient(value, at, unconnected_gradients="zero"), times)

"""Turn the towers' gradients into one update: sum, clip, decay, apply.

Keras supplies the update rules and no more. Its `apply` clips each tower's gradient before the
sum, always decouples weight decay, and cannot be skipped under `tf.cond`.
"""

from collections.abc import Callable
from functools import partial

import keras
import tensorflow as tf

from towerwatch.spec.schema import ResolvedOptimizer
from towerwatch_worker.training.towers import Towers

_RULES: dict[str, Callable[[float], keras.Optimizer]] = {
    "adam": lambda momentum: keras.optimizers.Adam(beta_1=momentum),
    "adamw": lambda momentum: keras.optimizers.Adam(beta_1=momentum),
    "rmsprop": lambda momentum: keras.optimizers.RMSprop(momentum=momentum),
    "sgd": lambda momentum: keras.optimizers.SGD(momentum=momentum),
}
_SLOTS = ("momentum", "velocity")


class Optimizer:
    """Make it in the strategy's scope, and call it outside the replicas."""

    def __init__(
        self, spec: ResolvedOptimizer, weights: dict[str, keras.Variable], towers: Towers
    ) -> None:
        self._spec = spec
        self._weights = weights
        self._towers = towers
        self._rule = _RULES[spec.name](spec.momentum)
        self._rule.build(list(weights.values()))

    def variables(self) -> dict[str, keras.Variable]:
        """The count of applied updates, and each slot under the path of its weight."""
        path_of_slot = {
            f"{weight.path.replace('/', '_')}_{slot}": f"{slot}/{path}"
            for path, weight in self._weights.items()
            for slot in _SLOTS
        }
        path_of_slot["iteration"] = "updates"
        return {
            path_of_slot[variable.name]: variable
            for variable in self._rule.variables
            if variable is not self._rule.learning_rate
        }

    def all_reduce(self, gradients: list[tf.distribute.DistributedValues]) -> list[tf.Tensor]:
        """The sum of each gradient over the towers, mirrored on all of them."""
        destinations = [weight.value for weight in self._weights.values()]
        pairs = list(zip(gradients, destinations, strict=True))
        return list(self._towers.strategy.extended.batch_reduce_to("SUM", pairs))

    def apply(self, gradients: list[tf.Tensor], norm: tf.Tensor, rate: tf.Tensor) -> None:
        """`gradients` come from `all_reduce`, and `norm` is their norm taken together."""
        limit = self._spec.clip_norm
        clipping = None if limit is None else limit / tf.maximum(norm, limit)
        update = partial(self._update, clipping=clipping, rate=rate)
        for weight, gradient in zip(self._weights.values(), gradients, strict=True):
            self._towers.strategy.extended.update(weight.value, update, (gradient,), group=False)
        self._rule.iterations.assign_add(1)

    def _update(
        self, weight: tf.Variable, gradient: tf.Tensor, clipping: tf.Tensor | None, rate: tf.Tensor
    ) -> None:
        if clipping is not None:
            gradient *= clipping
        is_kernel = len(weight.shape) > 1
        if self._spec.weight_decay and is_kernel:
            decay = self._spec.weight_decay * weight
            if self._spec.name == "adamw":
                weight.assign_sub(rate * decay)
            else:
                gradient += decay
        self._rule.update_step(gradient, weight, rate)

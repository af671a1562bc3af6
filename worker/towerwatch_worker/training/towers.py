"""Start TensorFlow on the job's devices, with one replica of the model on each."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import keras
import tensorflow as tf

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.runs import Environment
from towerwatch_worker.child.context import Devices
from towerwatch_worker.training.devices import claim_gpus, split_cpu
from towerwatch_worker.training.environment import Settings


class Towers:
    """Make it once in a process, before any operation runs: TensorFlow fixes its devices then."""

    def __init__(self, spec: ResolvedSpec, devices: Devices, settings: Settings) -> None:
        tf.config.threading.set_intra_op_parallelism_threads(settings.intra_op_threads)
        tf.config.threading.set_inter_op_parallelism_threads(settings.inter_op_threads)
        if spec.deterministic:
            tf.config.experimental.enable_op_determinism()
        hardware = claim_gpus(devices, spec.towers) if devices.gpus else split_cpu(spec.towers)
        self.count = spec.towers
        self.environment = Environment(
            device="gpu" if devices.gpus else "cpu",
            hardware=hardware,
            tensorflow=tf.__version__,
            keras=keras.__version__,
            towers=spec.towers,
            deterministic=spec.deterministic,
            **asdict(settings),
        )
        names = [f"/{self.environment.device}:{tower}" for tower in range(spec.towers)]
        self.strategy = tf.distribute.MirroredStrategy(names)

    def run(self, function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Any:
        """Call `function` on every tower, each with its own tuple of arguments."""
        spread = self.strategy.experimental_distribute_values_from_function(
            lambda tower: tuple(arguments[tower.replica_id_in_sync_group])
        )
        return self.strategy.run(function, args=spread)

    def sum(self, values: Any) -> Any:
        """Add up what the towers returned, on the first of them."""
        return tf.nest.map_structure(lambda value: tf.add_n(self._each(value)), values)

    def join(self, values: Any) -> Any:
        """Put the rows that the towers returned end to end."""
        return tf.nest.map_structure(lambda value: tf.concat(self._each(value), 0), values)

    def first(self, value: Any) -> tf.Tensor:
        return self._each(value)[0]

    def _each(self, value: Any) -> list[tf.Tensor]:
        return list(self.strategy.experimental_local_results(value))

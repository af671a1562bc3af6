"""Start TensorFlow on the job's devices, with one replica of the model on each."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, TypeVar

import keras
import tensorflow as tf

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.runs import Environment
from towerwatch_worker.child.context import JobContext, Place
from towerwatch_worker.training.crew import Crew
from towerwatch_worker.training.devices import claim_gpus, split_cpu
from towerwatch_worker.training.environment import Settings
from towerwatch_worker.training.multi_worker import MultiWorkerStrategy

_Sliceable = TypeVar("_Sliceable", bound=Any)


def _strategy(spec: ResolvedSpec, place: Place, kind: str) -> tf.distribute.Strategy:
    if spec.machines > 1:
        return MultiWorkerStrategy(place, kind, spec.towers)
    if spec.towers > 1:
        return tf.distribute.MirroredStrategy([f"/{kind}:{n}" for n in range(spec.towers)])
    return tf.distribute.OneDeviceStrategy(f"/{kind}:0")  # Mirroring slows the start.


class Towers:
    """Make it once in a process, before any operation runs: TensorFlow fixes its devices then."""

    def __init__(self, spec: ResolvedSpec, context: JobContext, settings: Settings) -> None:
        tf.config.threading.set_intra_op_parallelism_threads(settings.intra_op_threads)
        tf.config.threading.set_inter_op_parallelism_threads(settings.inter_op_threads)
        if spec.deterministic:
            tf.config.experimental.enable_op_determinism()
        devices, kind = context.devices, "GPU" if context.devices.gpus else "CPU"
        hardware = claim_gpus(devices, spec.towers) if devices.gpus else split_cpu(spec.towers)
        self.count = spec.towers
        """On this machine."""
        self.strategy = _strategy(spec, context.place, kind)
        self.crew = Crew(context.place)
        of_each = self.crew.each(hardware)
        self.environment = Environment(
            device="gpu" if devices.gpus else "cpu",
            hardware=hardware if len(set(of_each)) == 1 else "; ".join(of_each),
            tensorflow=tf.__version__,
            keras=keras.__version__,
            towers=spec.towers,
            machines=spec.machines,
            deterministic=spec.deterministic,
            **asdict(settings),
        )

    def here(self, of_all: _Sliceable) -> _Sliceable:
        """This machine's part of what has an item for each tower of the run."""
        first = self.crew.rank * self.count
        return of_all[first : first + self.count]  # type: ignore[no-any-return]

    def run(self, function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> Any:
        """Call `function` on this machine's towers, each with its own tuple of arguments."""
        spread = self.strategy.experimental_distribute_values_from_function(
            lambda tower: tuple(arguments[tower.replica_id_in_sync_group % self.count])
        )
        return self.strategy.run(function, args=spread)

    def sum(self, value: Any) -> tf.Tensor:
        """Add up what the towers of all machines returned."""
        if self.crew.size > 1:
            return self.strategy.reduce("SUM", value, axis=None)
        return tf.add_n(self._each(value))

    def join(self, values: Any) -> Any:
        """Put the rows that this machine's towers returned end to end."""
        return tf.nest.map_structure(lambda value: tf.concat(self._each(value), 0), values)

    def first(self, value: Any) -> tf.Tensor:
        return self._each(value)[0]

    def _each(self, value: Any) -> list[tf.Tensor]:
        return list(self.strategy.experimental_local_results(value))

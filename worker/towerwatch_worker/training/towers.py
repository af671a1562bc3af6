"""Start TensorFlow on the job's devices, with one replica of the model on each."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import keras
import tensorflow as tf

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.runs import Environment
from towerwatch_worker.child.context import Devices, JobError
from towerwatch_worker.training.environment import Settings, cpu_model


class Towers:
    """Make it once in a process, before any operation runs: TensorFlow fixes its devices then."""

    def __init__(self, spec: ResolvedSpec, devices: Devices, settings: Settings) -> None:
        tf.config.threading.set_intra_op_parallelism_threads(settings.intra_op_threads)
        tf.config.threading.set_inter_op_parallelism_threads(settings.inter_op_threads)
        if spec.deterministic:
            tf.config.experimental.enable_op_determinism()
        hardware = _claim_gpus(devices, spec.towers) if devices.gpus else _split_cpu(spec.towers)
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
        """Put the rows that the towers returned end to end, in the batch's order."""
        return tf.nest.map_structure(lambda value: tf.concat(self._each(value), 0), values)

    def first(self, value: Any) -> tf.Tensor:
        return self._each(value)[0]

    def _each(self, value: Any) -> list[tf.Tensor]:
        return list(self.strategy.experimental_local_results(value))


def _split_cpu(towers: int) -> str:
    tf.config.set_visible_devices([], "GPU")
    (cpu,) = tf.config.list_physical_devices("CPU")
    parts = [tf.config.LogicalDeviceConfiguration() for _ in range(towers)]
    tf.config.set_logical_device_configuration(cpu, parts)
    return cpu_model()


def _claim_gpus(devices: Devices, towers: int) -> str:
    gpus = tf.config.list_physical_devices("GPU")
    if len(gpus) < max(devices.gpus, towers):
        raise JobError(
            f"The worker gave this run {devices.gpus} GPU(s), but TensorFlow can use {len(gpus)}. "
            "Its CUDA libraries are probably missing: run `pip install 'towerwatch[gpu]'` on the "
            "worker. To train without a GPU, submit with `device: cpu`."
        )
    for gpu in gpus:
        if devices.gpu_memory_mb is None:
            tf.config.experimental.set_memory_growth(gpu, True)
        else:
            cap = tf.config.LogicalDeviceConfiguration(memory_limit=devices.gpu_memory_mb)
            tf.config.set_logical_device_configuration(gpu, [cap])
    details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
    return ", ".join(sorted({detail.get("device_name", "GPU") for detail in details}))

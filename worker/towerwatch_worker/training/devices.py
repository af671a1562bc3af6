"""Set up the devices that the towers will stand on. Each function returns the hardware's name."""

import tensorflow as tf

from towerwatch_worker.child.context import Devices, JobError
from towerwatch_worker.processor import cpu_model


def split_cpu(towers: int) -> str:
    tf.config.set_visible_devices([], "GPU")
    (cpu,) = tf.config.list_physical_devices("CPU")
    parts = [tf.config.LogicalDeviceConfiguration() for _ in range(towers)]
    tf.config.set_logical_device_configuration(cpu, parts)
    return cpu_model()


def claim_gpus(devices: Devices, towers: int) -> str:
    # TensorFlow runs what is placed on a missing GPU on the CPU, without a word.
    if devices.gpus < towers:
        raise JobError(
            f"The run has {towers} towers, but the worker gave it {devices.gpus} GPU(s)."
        )
    gpus = tf.config.list_physical_devices("GPU")
    if len(gpus) < devices.gpus:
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
    # TF32 keeps 10 bits of a mantissa, so a download would not give the score shown beside it.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    details = [tf.config.experimental.get_device_details(gpu) for gpu in gpus]
    return ", ".join(sorted({detail.get("device_name", "GPU") for detail in details}))

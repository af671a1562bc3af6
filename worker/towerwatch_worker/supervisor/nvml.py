"""Find the machine's NVIDIA GPUs and see who uses them, without claiming any of their memory."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psutil
import pynvml

from towerwatch.connection import TowerwatchError
from towerwatch.wire.queue import Gpu

log = logging.getLogger(__name__)

_DESKTOP_SHARE = 0.25
"""More memory in use than this is somebody's work, even if a container hides whose."""
_NO_GPUS = ("", "-1", "NoDevFiles")
"""How schedulers say, in CUDA_VISIBLE_DEVICES, that they have allotted none."""
_SPLIT = "it is split with MIG"


def discover(chosen: Sequence[int] | None) -> list[Gpu]:
    variable = os.environ.get("CUDA_VISIBLE_DEVICES")
    if not chosen and (chosen is not None or variable in _NO_GPUS):
        return []
    found = _reachable()
    allowed = found if variable is None else _visible(found, variable)
    for index in chosen or ():
        if all(gpu.index != index for gpu in found):
            has = f"GPUs {found[0].index} to {found[-1].index}" if found else "no GPU"
            raise TowerwatchError(f"--gpus names GPU {index}, and this machine has {has}.")
        if all(gpu.index != index for gpu in allowed):
            raise TowerwatchError(
                f"--gpus names GPU {index}, which CUDA_VISIBLE_DEVICES={variable} hides. "
                "Leave out one of the two."
            )
    gpus = [gpu for gpu in allowed if chosen is None or gpu.index in chosen]
    # As in a container that was given one instance. No job could span it and another device.
    if len(gpus) == 1 and len(instances := _instances(gpus[0])) == 1:
        return instances
    return gpus


def stranger_on(gpu: Gpu) -> str | None:
    """For a GPU that runs none of this worker's jobs: why it is not free all the same."""
    try:
        handle = _handle(gpu)
        computing = _pids(pynvml.nvmlDeviceGetComputeRunningProcesses, handle)
        # Desktops and browsers keep a small compute context beside their graphics one.
        graphics = pynvml.nvmlDeviceGetGraphicsRunningProcesses
        drawing = set() if _is_instance(gpu) else _pids(graphics, handle)
        used = pynvml.nvmlDeviceGetMemoryInfo(handle).used
    except pynvml.NVMLError as error:
        return f"it does not answer ({error})"
    if strangers := sorted(computing - drawing):
        return f"in use outside the queue, by {', '.join(map(_name_process, strangers))}"
    if used > gpu.memory_bytes * _DESKTOP_SHARE:
        return f"in use outside the queue, with {used / 2**30:.1f} GiB of its memory taken"
    return None


def readings(gpu: Gpu) -> dict[str, float]:
    """Those that this model of GPU can give."""
    gauges: dict[str, Callable[[Any], float]] = {
        "percent": lambda handle: pynvml.nvmlDeviceGetUtilizationRates(handle).gpu,
        "memory_gib": lambda handle: pynvml.nvmlDeviceGetMemoryInfo(handle).used / 2**30,
        "watts": lambda handle: pynvml.nvmlDeviceGetPowerUsage(handle) / 1000,
    }
    values = {}
    for name, gauge in gauges.items():
        with suppress(pynvml.NVMLError):
            values[name] = gauge(_handle(gpu))
    return values


def _reachable() -> list[Gpu]:
    try:
        pynvml.nvmlInit()
        return [gpu for index in range(pynvml.nvmlDeviceGetCount()) if (gpu := _find(index))]
    except pynvml.NVMLError_LibraryNotFound:
        return []
    except pynvml.NVMLError_DriverNotLoaded:
        log.warning("NVIDIA's driver is installed but not loaded, so this worker sees no GPU.")
        return []
    except pynvml.NVMLError as error:
        raise TowerwatchError(
            f"NVIDIA's driver fails: {error}. Repair it until `nvidia-smi` works, or pass "
            "`--gpus none` to train on the CPU."
        ) from error


def _find(index: int) -> Gpu | None:
    """None for one that is counted but barred to this process, as another allocation's may be."""
    try:
        return _describe(index, pynvml.nvmlDeviceGetHandleByIndex(index))
    except pynvml.NVMLError_NoPermission:
        return None
    except pynvml.NVMLError as error:  # One card off the bus should not idle the others.
        reason = f"it does not answer ({error})"
        return Gpu(index=index, uuid="", name="unknown", memory_bytes=0, unavailable=reason)


def _describe(index: int, handle: Any, *, instance: bool = False) -> Gpu:
    split = not instance and _is_split(handle)
    return Gpu(
        index=index,
        uuid=pynvml.nvmlDeviceGetUUID(handle),
        name=pynvml.nvmlDeviceGetName(handle),
        # It takes privileges to ask a split GPU about its memory.
        memory_bytes=0 if split else pynvml.nvmlDeviceGetMemoryInfo(handle).total,
        unavailable=_SPLIT if split else None,
    )


def _instances(gpu: Gpu) -> list[Gpu]:
    """The parts of a split GPU that this process may use. Each goes by that GPU's index."""
    instances = []
    if gpu.unavailable == _SPLIT:
        with suppress(pynvml.NVMLError):
            for slot in range(pynvml.nvmlDeviceGetMaxMigDeviceCount(_handle(gpu))):
                with suppress(pynvml.NVMLError):  # The slot is empty, or someone else's.
                    handle = pynvml.nvmlDeviceGetMigDeviceHandleByIndex(_handle(gpu), slot)
                    instances.append(_describe(gpu.index, handle, instance=True))
    return instances


def _is_instance(gpu: Gpu) -> bool:
    return gpu.uuid.startswith("MIG-")


def _handle(gpu: Gpu) -> Any:
    if _is_instance(gpu):
        return pynvml.nvmlDeviceGetHandleByUUID(gpu.uuid)
    return pynvml.nvmlDeviceGetHandleByIndex(gpu.index)


def _is_split(handle: Any) -> bool:
    with suppress(pynvml.NVMLError_NotSupported, pynvml.NVMLError_FunctionNotFound):
        current, _pending = pynvml.nvmlDeviceGetMigMode(handle)
        return bool(current == pynvml.NVML_DEVICE_MIG_ENABLE)
    return False


def _visible(found: list[Gpu], variable: str) -> list[Gpu]:
    """As in CUDA, entries are places in `found` or starts of UUIDs, and a bad one ends the list."""
    entries = [entry.strip() for entry in variable.split(",")]
    for instance in (instance for gpu in found for instance in _instances(gpu)):
        if instance.uuid == entries[0]:
            if entries[1:]:
                log.warning("A worker uses one MIG instance, so this one takes the first.")
            return [instance]
    visible: list[Gpu] = []
    for entry in entries:
        named = [
            gpu for n, gpu in enumerate(found) if entry == str(n) or gpu.uuid.startswith(entry)
        ]
        if not entry or len(named) != 1:
            break
        visible += named
    if found and not visible:
        log.warning("CUDA_VISIBLE_DEVICES=%s hides every GPU from this worker.", variable)
    return [gpu for gpu in found if gpu in visible]


def _pids(listing: Callable[[Any], list[Any]], handle: Any) -> set[int]:
    with suppress(pynvml.NVMLError_NotSupported, pynvml.NVMLError_FunctionNotFound):
        return {process.pid for process in listing(handle)}
    return set()


def _name_process(pid: int) -> str:
    try:
        process = psutil.Process(pid)
        return f"{process.username()}'s {process.name()} (process {pid})"
    except psutil.Error:
        return f"process {pid}"

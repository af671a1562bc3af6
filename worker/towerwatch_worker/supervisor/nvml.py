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


def discover(chosen: Sequence[int] | None) -> list[Gpu]:
    if chosen is not None and not chosen:
        return []
    try:
        pynvml.nvmlInit()
        found = [_describe(index) for index in range(pynvml.nvmlDeviceGetCount())]
    except pynvml.NVMLError_LibraryNotFound:
        found = []
    except pynvml.NVMLError_DriverNotLoaded:
        log.warning("NVIDIA's driver is installed but not loaded, so this worker sees no GPU.")
        found = []
    except pynvml.NVMLError as error:
        raise TowerwatchError(
            f"NVIDIA's driver fails: {error}. Repair it until `nvidia-smi` works, or pass "
            "`--gpus none` to train on the CPU."
        ) from error
    if chosen is None:
        return _visible(found, os.environ.get("CUDA_VISIBLE_DEVICES"))
    if missing := [index for index in chosen if index >= len(found)]:
        has = f"GPUs 0 to {len(found) - 1}" if found else "no GPU"
        raise TowerwatchError(f"--gpus names GPU {missing[0]}, and this machine has {has}.")
    return [gpu for gpu in found if gpu.index in chosen]


def stranger_on(gpu: Gpu) -> str | None:
    """For a GPU that runs none of this worker's jobs: why it is not free all the same."""
    try:
        handle = pynvml.nvmlDeviceGetHandleByIndex(gpu.index)
        computing = _pids(pynvml.nvmlDeviceGetComputeRunningProcesses, handle)
        # Desktops and browsers keep a small compute context beside their graphics one.
        drawing = _pids(pynvml.nvmlDeviceGetGraphicsRunningProcesses, handle)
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
            values[name] = gauge(pynvml.nvmlDeviceGetHandleByIndex(gpu.index))
    return values


def _describe(index: int) -> Gpu:
    try:
        handle = pynvml.nvmlDeviceGetHandleByIndex(index)
        return Gpu(
            index=index,
            uuid=pynvml.nvmlDeviceGetUUID(handle),
            name=pynvml.nvmlDeviceGetName(handle),
            memory_bytes=pynvml.nvmlDeviceGetMemoryInfo(handle).total,
            unavailable="it is split with MIG" if _is_split(handle) else None,
        )
    except pynvml.NVMLError as error:  # One card off the bus should not idle the others.
        reason = f"it does not answer ({error})"
        return Gpu(index=index, uuid="", name="unknown", memory_bytes=0, unavailable=reason)


def _is_split(handle: Any) -> bool:
    with suppress(pynvml.NVMLError_NotSupported, pynvml.NVMLError_FunctionNotFound):
        current, _pending = pynvml.nvmlDeviceGetMigMode(handle)
        return bool(current == pynvml.NVML_DEVICE_MIG_ENABLE)
    return False


def _visible(found: list[Gpu], variable: str | None) -> list[Gpu]:
    """As in CUDA, entries are indices or the starts of UUIDs, and a bad one ends the list."""
    if variable is None:
        return found
    visible: list[Gpu] = []
    for entry in map(str.strip, variable.split(",")):
        named = [gpu for gpu in found if entry == str(gpu.index) or gpu.uuid.startswith(entry)]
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

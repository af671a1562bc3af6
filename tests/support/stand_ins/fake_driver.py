"""Replace pynvml's calls into the driver. Its own structures and errors stay the real ones."""

import json
import os
from pathlib import Path

import pynvml


def _machine():
    return json.loads(Path(os.environ["FAKE_GPUS"]).read_text())


def _fail_with(name):
    if name is not None:
        raise pynvml.NVMLError(getattr(pynvml, f"NVML_ERROR_{name}"))


def _gpu(handle):
    """A GPU's handle is its index, and a MIG instance's is that with its slot."""
    if isinstance(handle, tuple):
        return {"memory_gib": 5}
    gpu = _machine()["gpus"][handle]
    _fail_with(gpu.get("error"))
    return gpu


def _memory(handle):
    gpu = _gpu(handle)
    _fail_with("NO_PERMISSION" if gpu.get("mig") else None)
    used = int(gpu.get("used_gib", 0) * 2**30)
    return pynvml.c_nvmlMemory_t(total=gpu.get("memory_gib", 16) << 30, used=used)


def _uuid(handle):
    return "MIG-{}-{}".format(*handle) if isinstance(handle, tuple) else f"GPU-{handle}{handle}aa"


def _instance(index, slot):
    _fail_with(None if slot in _gpu(index).get("instances", []) else "NOT_FOUND")
    return index, slot


def _utilization(handle):
    _fail_with("NOT_SUPPORTED" if isinstance(handle, tuple) else None)
    return pynvml.c_nvmlUtilization_t(gpu=50 + handle)


def _processes(kind):
    def listing(index):
        return [pynvml.c_nvmlProcessInfo_v3_t(pid=pid) for pid in _gpu(index).get(kind, [])]

    return listing


def _mig_mode(index):
    _fail_with(None if _gpu(index).get("mig") else "NOT_SUPPORTED")
    return [pynvml.NVML_DEVICE_MIG_ENABLE] * 2


def _power(index):
    _fail_with(None if "watts" in _gpu(index) else "NOT_SUPPORTED")
    return _gpu(index)["watts"] * 1000


CALLS = {
    "nvmlInit": lambda: _fail_with(_machine().get("error")),
    "nvmlDeviceGetCount": lambda: len(_machine()["gpus"]),
    "nvmlDeviceGetHandleByIndex": lambda index: (_gpu(index), index)[1],
    "nvmlDeviceGetUUID": _uuid,
    "nvmlDeviceGetHandleByUUID": lambda uuid: _instance(*map(int, uuid.split("-")[1:])),
    "nvmlDeviceGetMaxMigDeviceCount": lambda _: 7,
    "nvmlDeviceGetMigDeviceHandleByIndex": _instance,
    "nvmlDeviceGetName": lambda _: "Fake T4",
    "nvmlDeviceGetMemoryInfo": _memory,
    "nvmlDeviceGetComputeRunningProcesses": _processes("computing"),
    "nvmlDeviceGetGraphicsRunningProcesses": _processes("drawing"),
    "nvmlDeviceGetUtilizationRates": _utilization,
    "nvmlDeviceGetMigMode": _mig_mode,
    "nvmlDeviceGetPowerUsage": _power,
}


def install(assign=setattr):
    for name, call in CALLS.items():
        assert callable(getattr(pynvml, name))
        assign(pynvml, name, call)

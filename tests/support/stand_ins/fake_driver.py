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


def _gpu(index):
    gpu = _machine()["gpus"][index]
    _fail_with(gpu.get("error"))
    return gpu


def _memory(index):
    return pynvml.c_nvmlMemory_t(total=16 << 30, used=int(_gpu(index).get("used_gib", 0) * 2**30))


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


for name, call in {
    "nvmlInit": lambda: _fail_with(_machine().get("error")),
    "nvmlDeviceGetCount": lambda: len(_machine()["gpus"]),
    "nvmlDeviceGetHandleByIndex": lambda index: (_gpu(index), index)[1],
    "nvmlDeviceGetUUID": lambda index: f"GPU-{index}{index}aa",
    "nvmlDeviceGetName": lambda _: "Fake T4",
    "nvmlDeviceGetMemoryInfo": _memory,
    "nvmlDeviceGetComputeRunningProcesses": _processes("computing"),
    "nvmlDeviceGetGraphicsRunningProcesses": _processes("drawing"),
    "nvmlDeviceGetUtilizationRates": lambda index: pynvml.c_nvmlUtilization_t(gpu=50 + index),
    "nvmlDeviceGetMigMode": _mig_mode,
    "nvmlDeviceGetPowerUsage": _power,
}.items():
    assert callable(getattr(pynvml, name))
    setattr(pynvml, name, call)

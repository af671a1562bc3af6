"""What this machine's CPU is, as far as that decides the speed and the bits of a computation."""

import os
import platform
from contextlib import suppress
from pathlib import Path

_CPUINFO = Path("/proc/cpuinfo")
_AVX512 = {"avx512f", "avx512bw", "avx512dq", "avx512vl"}
_LOWER_CAPS = ("SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX2_VNNI_2")


def cpu_model() -> str:
    """A virtual machine may give several generations one name."""
    name = _cpuinfo("model name") or platform.processor() or platform.machine()
    return f"{name}, AVX-512" if uses_avx512() else name


def uses_avx512() -> bool:
    """Whether oneDNN will."""
    cap = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA", "")
    return cap.upper() not in _LOWER_CAPS and _AVX512.issubset(_cpuinfo("flags").split())


def _cpuinfo(key: str) -> str:
    with suppress(OSError):
        for line in _CPUINFO.read_text().splitlines():
            if line.startswith(key):
                return line.partition(":")[2].strip()
    return ""

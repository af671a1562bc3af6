"""Cap and measure the memory of another process."""

import re
from pathlib import Path

import psutil


def cap_memory(pid, mebibytes):
    """An allocation past it fails at once, even if its pages would never be touched."""
    psutil.Process(pid).rlimit(psutil.RLIMIT_DATA, (mebibytes << 20,) * 2)


def peak_mebibytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10

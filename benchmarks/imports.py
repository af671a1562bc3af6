"""Time the import of many tiny pictures and of a few large ones, and take its peak memory."""

import io
import os
import re
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support.children import Bench
from towerwatch.wire.datasets import ImportOptions
from towerwatch.wire.protocol import ImportJob

CASES = [(7_000, (28, 28), "PNG"), (70_000, (28, 28), "PNG"), (40, (4000, 3000), "JPEG")]


def archive_of(count: int, size: tuple[int, int], kind: str) -> bytes:
    random, archive = np.random.default_rng(0), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for number in range(count):
            # Enlarged noise compresses about as a photograph does.
            coarse = random.integers(0, 256, (size[1] // 4, size[0] // 4, 3), np.uint8)
            with packed.open(f"class{number % 2}/{number}", "w") as file:
                Image.fromarray(coarse).resize(size).save(file, kind)
    return archive.getvalue()


def peak_memory_until_exit(pid: int) -> int:
    """In kB. Linux's own high-water mark, since `ru_maxrss` would include this process's."""
    peak = 0
    while os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        status = Path(f"/proc/{pid}/status").read_text()
        if found := re.search(r"VmHWM:\s+(\d+)", status):
            peak = int(found[1])
        time.sleep(0.02)
    return peak


def main() -> None:
    for count, size, kind in CASES:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(folder)
            upload = bench.put(archive_of(count, size, kind))
            job = ImportJob(dataset="d@1", filename="d.zip", upload=upload, options=ImportOptions())
            started, child = time.monotonic(), bench.start(job)
            megabytes = peak_memory_until_exit(child.process.pid) / 1000
            seconds, outcome = time.monotonic() - started, child.wait().outcome.outcome
            print(f"{count} {kind}s of {size}: {outcome} in {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()

"""Time the import of many tiny pictures and of a few large ones, and take its peak memory."""

import io
import os
import re
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np
from PIL import Image

from tests.support.children import Bench
from tests.worker.importers.tfrecords import record
from towerwatch.wire.datasets import ImportOptions, Layout
from towerwatch.wire.protocol import ImportJob

CASES = [
    *((count, (28, 28), "PNG", layout) for layout in get_args(Layout) for count in (7_000, 70_000)),
    (40, (4000, 3000), "JPEG", "folders"),
]


def pictures(count: int, size: tuple[int, int], kind: str) -> Iterator[bytes]:
    random = np.random.default_rng(0)
    for _ in range(count):
        # Enlarged noise compresses about as a photograph does.
        coarse = random.integers(0, 256, (size[1] // 4, size[0] // 4, 3), np.uint8)
        Image.fromarray(coarse).resize(size).save(file := io.BytesIO(), kind)
        yield file.getvalue()


def archive_of(files: Iterator[bytes], layout: str) -> bytes:
    if layout == "records":
        return b"".join(record({"image": data, "label": n % 2}) for n, data in enumerate(files))
    archive, rows = io.BytesIO(), ["path,label"]
    with zipfile.ZipFile(archive, "w") as packed:
        for number, data in enumerate(files):
            folder = f"class{number % 2}" if layout == "folders" else "pictures"
            packed.writestr(f"{folder}/{number}", data)
            rows.append(f"/moved/{folder}/{number},class{number % 2}")
        if layout == "manifest":
            packed.writestr("labels.csv", "\n".join(rows))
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
    for count, size, kind, layout in CASES:
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(folder)
            upload = bench.put(archive_of(pictures(count, size, kind), layout))
            job = ImportJob(dataset="d@1", filename="d.zip", upload=upload, options=ImportOptions())
            started, child = time.monotonic(), bench.start(job)
            megabytes = peak_memory_until_exit(child.process.pid) / 1000
            seconds, outcome = time.monotonic() - started, child.wait().outcome.outcome
            case = f"{count} {kind}s of {size} in {layout}"
            print(f"{case}: {outcome} in {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()

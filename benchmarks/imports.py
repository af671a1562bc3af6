"""Time the import of many tiny pictures and of large ones and scans, with cores and memory."""

import gzip
import io
import os
import re
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import nibabel
import numpy as np
import psutil
from PIL import Image

from tests.support.children import Bench
from tests.worker.importers.tfrecords import record
from towerwatch.wire.datasets import ImportOptions
from towerwatch.wire.protocol import ImportJob

LAYOUTS = ("folders", "manifest", "records")
CASES = [
    *((count, (28, 28), "PNG", layout) for layout in LAYOUTS for count in (7_000, 70_000)),
    (40, (4000, 3000), "JPEG", "folders"),
    *((count, (240, 240, 155), "scan", "cases") for count in (4, 12)),
]


def pictures(count: int, size: tuple[int, ...], kind: str) -> Iterator[bytes]:
    random = np.random.default_rng(0)
    for _ in range(count):
        # Enlarged noise compresses about as a photograph does.
        coarse = random.integers(0, 256, (size[1] // 4, size[0] // 4, 3), np.uint8)
        Image.fromarray(coarse).resize((size[0], size[1])).save(file := io.BytesIO(), kind)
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


def scans(count: int, size: tuple[int, ...]) -> bytes:
    """As in BraTS: four modalities of a brain with nothing around it, and nested labels."""
    random, archive = np.random.default_rng(0), io.BytesIO()
    axes = np.meshgrid(*(np.linspace(-1.4, 1.4, side) for side in size), indexing="ij", sparse=True)
    radius = np.sqrt(sum(axis**2 for axis in axes))
    mask = np.select([radius < 0.1, radius < 0.2, radius < 0.4], [4, 1, 2]).astype(np.uint8)
    with zipfile.ZipFile(archive, "w") as packed:
        for number in range(count):
            for part in ("flair", "t1", "t1ce", "t2", "seg"):
                brain = random.integers(200, 900, size, np.int16) * (radius < 1)
                data = nibabel.Nifti1Image(mask if part == "seg" else brain, np.eye(4)).to_bytes()
                packed.writestr(f"case{number}/{part}.nii.gz", gzip.compress(data, 1))
    return archive.getvalue()


def peaks_until_exit(pid: int) -> dict[int, int]:
    """In kB, for the job and each process under it.

    These are Linux's own high-water marks, since `ru_maxrss` would include this process's. Their
    sum errs upwards: the peaks need not coincide, and shared libraries count in each.
    """
    job, peaks = psutil.Process(pid), {}
    while os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        for process in (job, *job.children(recursive=True)):
            with suppress(FileNotFoundError, ProcessLookupError):
                status = Path(f"/proc/{process.pid}/status").read_text()
                if found := re.search(r"VmHWM:\s+(\d+)", status):
                    peaks[process.pid] = int(found[1])
        time.sleep(0.05)
    return peaks


def cpu_seconds() -> float:
    """Of the jobs that have ended, with their decoders, which they wait for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    for count, size, kind, layout in CASES:
        if layout not in (sys.argv[1:] or [layout]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(folder)
            files = pictures(count, size, kind)
            upload = bench.put(scans(count, size) if kind == "scan" else archive_of(files, layout))
            job = ImportJob(dataset="d@1", filename="d.zip", upload=upload, options=ImportOptions())
            cpu_before, started, child = cpu_seconds(), time.monotonic(), bench.start(job)
            peaks = peaks_until_exit(child.process.pid)
            seconds, outcome = time.monotonic() - started, child.wait().outcome.outcome
            cpu = cpu_seconds() - cpu_before
            print(
                f"{count} {kind}s of {size} in {layout}: {outcome} in {seconds:.1f} s, "
                f"{cpu:.1f} s of CPU, {cpu / seconds:.2f} cores, "
                f"{sum(peaks.values()) / 1000:.0f} MB in {len(peaks)} processes, "
                f"{peaks[child.process.pid] / 1000:.0f} MB of it in the job's own"
            )


if __name__ == "__main__":
    main()

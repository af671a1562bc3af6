"""What `towerwatch.track` costs a script, with the server up and with it away."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import towerwatch
from tests.support.cluster import Cluster

CALLS = 200_000
_START = """
import time
began = time.process_time()
import towerwatch
imported = time.process_time()
run = towerwatch.track()
started = time.process_time()
print(f"CPU: import {imported - began:.4f} s, first track() {started - imported:.2f} s")
"""


def log_all(run: towerwatch.TrackedRun, label: str) -> None:
    seconds = np.ones(CALLS)
    before = psutil.Process().memory_info().rss
    for step in range(CALLS):
        began = time.perf_counter()
        run.log({"loss": 1 / (step + 1), "accuracy": 0.5, "rate": 0.001})
        seconds[step] = time.perf_counter() - began
    grown = (psutil.Process().memory_info().rss - before) / 1e6
    median, slow = np.percentile(seconds, [50, 99]) * 1e6
    print(f"{label}: log() {median:.0f} µs, 99% under {slow:.0f} µs; memory grew {grown:.0f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Cluster(folder) as cluster:
        spool = Path(folder, "spool")
        os.environ.update(TOWERWATCH_SERVER=cluster.url, TOWERWATCH_SPOOL=str(spool))
        subprocess.run([sys.executable, "-c", _START], check=True)

        cluster.server.kill()
        run = towerwatch.track()
        log_all(run, "Server away")
        size = sum(file.stat().st_size for file in spool.glob("*/*"))
        cluster.restart_server()
        began = time.perf_counter()
        assert run.finish()
        seconds = time.perf_counter() - began
        assert len(towerwatch.Client().run(run.id).series("loss").steps) == CALLS
        print(f"{3 * CALLS:,} points took {size / 1e6:.0f} MB, and {seconds:.1f} s to deliver")

        with towerwatch.track() as run:
            log_all(run, "Server up")


if __name__ == "__main__":
    main()

"""What `towerwatch.track` costs a script at its start, and while the server is away."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Cluster(folder) as cluster:
        spool = Path(folder, "spool")
        os.environ.update(TOWERWATCH_SERVER=cluster.url, TOWERWATCH_SPOOL=str(spool))
        subprocess.run([sys.executable, "-c", _START], check=True)

        cluster.server.kill()
        run = towerwatch.track()
        before = psutil.Process().memory_info().rss
        for step in range(CALLS):
            run.log({"loss": 1 / (step + 1), "accuracy": 0.5, "rate": 0.001})
        grown = psutil.Process().memory_info().rss - before
        size = sum(file.stat().st_size for file in spool.glob("*/*"))
        cluster.restart_server()
        began = time.perf_counter()
        assert run.finish()
        seconds = time.perf_counter() - began
        assert len(towerwatch.Client().run(run.id).series("loss").steps) == CALLS
        print(
            f"{3 * CALLS:,} points in an outage took {size / 1e6:.0f} MB of disk, "
            f"{grown / 1e6:.0f} MB of memory, and {seconds:.1f} s to deliver"
        )


if __name__ == "__main__":
    main()

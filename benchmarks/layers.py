"""Size and time the layers' JSON and HDF5 for a ResNet-50's 161 tensors, on SQLite.

The server runs in this process. Memory is the peak of its resident size, over that at the start of
the request. Times are the best of three.
"""

import argparse
import tempfile
import threading
import time
from pathlib import Path

import psutil

from tests.server.insights.long_log import RESNET_50, store_long_log
from tests.support.server import Api, running_server

TENSOR = RESNET_50.param_names[80]
REQUESTS = [
    "weight-stats.h5",
    "weight-stats",
    "weight-stats?max_points=100000",
    "weight-stats?statistic=gradnorms",
    f"weight-stats?name={TENSOR}&statistic=gradnorms",
    f"histograms?name={TENSOR}",
]


def fetch(api: Api, path: str) -> tuple[int, float, int]:
    """The reply's bytes, its seconds, and the bytes by which the process grew."""
    process, done = psutil.Process(), threading.Event()
    resident = [process.memory_info().rss]

    def sample() -> None:
        while not done.wait(0.005):
            resident.append(process.memory_info().rss)

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    start = time.perf_counter()
    with api.stream("GET", path) as reply:
        size = sum(map(len, reply.raise_for_status().iter_bytes()))
    seconds = time.perf_counter() - start
    done.set()
    sampler.join()
    return size, seconds, max(resident) - resident[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=5000)
    parser.add_argument("--histograms", type=int, default=100)
    arguments = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(Path(folder), with_duties=False) as server,
    ):
        run = f"/runs/{server.api.write('/runs', {'name': 'resnet-50'})['id']}"
        store_long_log(server.backend, run, arguments.points, arguments.histograms)
        for request in REQUESTS:
            tries = [fetch(server.api, f"{run}/{request}") for _ in range(3)]
            sizes, times, growths = zip(*tries, strict=True)
            figures = f"{sizes[0] / 1e3:9,.0f} kB {min(times):6.2f} s {max(growths) / 1e6:+5.0f} MB"
            print(f"{figures}  {request}")


if __name__ == "__main__":
    main()

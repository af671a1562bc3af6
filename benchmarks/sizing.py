"""What points cost on disk, what a server takes in memory, and how long a backup takes."""

import tempfile
import time
from pathlib import Path

import numpy as np

from tests.support.cluster import Cluster

RUNS, SERIES, STEPS, BATCH = 10, 10, 20_000, 1000
FILES, FILE_BYTES = 20, 50_000_000


def log_points(cluster: Cluster) -> None:
    """Noisy float32 values, at about ten steps a second, as a training loop gives."""
    random = np.random.default_rng(0)
    for _ in range(RUNS):
        run = "/runs/" + cluster.api.write("/runs", {})["id"]
        times = time.time() + np.cumsum(random.uniform(0.09, 0.11, STEPS))
        for start in range(0, STEPS, BATCH):
            steps = list(range(start, start + BATCH))
            series = [
                {
                    "name": f"s{number}",
                    "steps": steps,
                    "times": times[steps].tolist(),
                    "values": random.lognormal(size=BATCH).astype(np.float32).tolist(),
                }
                for number in range(SERIES)
            ]
            cluster.api.write(f"{run}/metrics", {"series": series})
        cluster.api.write(f"{run}/finish")


def timed(cluster: Cluster, label: str, *arguments: object) -> None:
    began = time.perf_counter()
    cluster.cli(*arguments)
    print(f"{label}: {time.perf_counter() - began:.1f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, Cluster(name) as cluster:
        home, backup = Path(name, "server"), Path(name, "backup")
        print(f"Idle server: {cluster.server.process.memory_info().rss / 1e6:.0f} MB")
        log_points(cluster)
        run = "/runs/" + cluster.api.write("/runs", {})["id"]
        for number in range(FILES):
            data = np.random.default_rng(number).bytes(FILE_BYTES)
            cluster.api.put(f"{run}/files/{number}", content=data).raise_for_status()
        print(f"After the writes: {cluster.server.process.memory_info().rss / 1e6:.0f} MB")

        timed(cluster, "First backup", "backup", backup, "--home", home)
        timed(cluster, "Repeat", "backup", backup, "--home", home)
        timed(cluster, "Restore", "restore", backup, "--home", Path(name, "restored"))
        (database,) = backup.glob("database-*")
        points, size = RUNS * SERIES * STEPS, database.stat().st_size
        print(f"{points:,} points: {size / 1e6:.1f} MB, or {size / points:.1f} bytes each")


if __name__ == "__main__":
    main()

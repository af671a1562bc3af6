"""Time how long after a worker's SIGKILL another worker claims its run, against the lease.

It exits with 1 if that ever takes more than the lease and 5 seconds.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from tests.support.cluster import Cluster
from tests.support.records import RESUMABLE, patterns_archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lease-seconds", type=float, default=30)
    parser.add_argument("--kills", type=int, default=5)
    arguments = parser.parse_args()
    lease = arguments.lease_seconds

    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(Path(folder), "--lease-seconds", lease, "--max-attempts", 100) as cluster,
    ):
        holder = cluster.start_worker(name="worker1")
        cluster.add_dataset("patterns", patterns_archive())
        run = cluster.submit(RESUMABLE | {"epochs": 10_000})
        for attempt in range(1, arguments.kills + 1):
            cluster.trains(run, attempt=attempt)
            heir = cluster.start_worker(name=f"worker{attempt + 1}")
            heir.says(" has ")
            holder.kill()
            killed_at = time.monotonic()
            cluster.until(run, lambda found, n=attempt: len(found["attempts"]) > n, "a claim")
            waited = time.monotonic() - killed_at
            print(f"claimed after {waited:.1f} s: the lease {waited - lease:+.1f} s")
            if waited > lease + 5:
                sys.exit(1)
            holder = heir


if __name__ == "__main__":
    main()

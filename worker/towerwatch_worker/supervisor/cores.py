"""The cores that this process may use: under Slurm or in a container, fewer than the machine's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_cores(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """Those of its control group and the groups above, in either version of cgroups."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if not controllers:
            mount, files = "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        # A container may be told its path on the host, and have that group at the mount's top.
        for folder in (root / mount / above for above in (group, *group.parents)):
            with suppress(
                OSError, ValueError
            ):  # No quota is "max" in one version, -1 in the other.
                words = " ".join((folder / file).read_text() for file in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield math.ceil(quota / period)

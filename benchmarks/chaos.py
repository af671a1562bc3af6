"""SIGKILL children, supervisors and servers at random, and compare each run with an unbroken one.

It exits with 1 if any run differs, or if too few kills landed to mean anything.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tests.support.cluster import Cluster
from tests.support.kills import PHASES, PROCESSES, Killer
from tests.support.postgres import running_postgres
from tests.support.records import (
    RESUMABLE,
    differences,
    lost_files,
    patterns_archive,
    record_of,
    restarts,
)
from tests.support.relay import Relay

Kill = tuple[str, str]
Json = dict[str, Any]

KINDS: list[Kill] = list(itertools.product(PROCESSES, PHASES))
ENOUGH_PER_RUN = 5
PLANNED_PER_RUN = 6


def draw_specs(dice: random.Random, count: int) -> list[Json]:
    cadences: list[Json] = [{"every_steps": 15}, {"every_steps": 64}, {"every_seconds": 0.4}, {}]
    return [
        RESUMABLE
        | {
            "epochs": 12,
            "seed": dice.randrange(1000),
            "checkpoints": {**cadence, "keep_best": 2, "keep_every_steps": 200},
        }
        for cadence in itertools.islice(itertools.cycle(cadences), count)
    ]


def train_unbroken(folder: Path, specs: list[Json]) -> list[Json]:
    with Cluster(folder) as cluster:
        cluster.start_worker()
        cluster.add_dataset("patterns", patterns_archive())
        runs = [cluster.submit(spec) for spec in specs]
        for run in runs:
            cluster.reaches(run, "succeeded")
        return [record_of(cluster.api, run) for run in runs]


def harass(killer: Killer, run: str, deck: list[Kill], dice: random.Random) -> list[Kill]:
    """Draw kills from `deck`. One whose moment does not come stays there, for the next run."""
    last_step = killer.cluster.api.read(run)["total_steps"] * 3 // 4
    landed: list[Kill] = []
    for step in sorted(dice.sample(range(last_step), PLANNED_PER_RUN)):
        # A start-up comes only at the run's beginning, and after a kill that took the child.
        starting = not landed or landed[-1][0] != "server"
        kill = next((kill for kill in deck if starting or kill[1] != "start-up"), None)
        if kill is None:
            break
        if kill[1] == "start-up":
            time.sleep(dice.uniform(0, 1.5))
        past_step = 0 if kill[1] == "start-up" else step
        if not killer.kill(*kill, run, past_step, for_good=dice.random() < 0.5):
            break
        deck.remove(kill)
        landed.append(kill)
    return landed


def faults_of(cluster: Cluster, run: str, expected: Json) -> list[str]:
    cluster.reaches(run, "succeeded")
    faults = [f"{name} differs" for name in differences(record_of(cluster.api, run), expected)]
    faults += [f"the file {sha256} is lost" for sha256 in lost_files(cluster, run)]
    return faults + [
        f"an attempt began at step {start}, and the newest checkpoint was at {checkpoint}"
        for start, checkpoint in restarts(cluster.api, run)
        if start != checkpoint
    ]


def trial(folder: Path, url: str | None, cases: list[tuple[Json, Json]], seed: int) -> bool:
    dice = random.Random(seed)
    deck = list(itertools.islice(itertools.cycle(KINDS), len(cases) * PLANNED_PER_RUN))
    dice.shuffle(deck)
    landed: Counter[Kill] = Counter()
    broken = expired = 0
    # The cap on deaths in a row is a feature, and not what is being tried here.
    with (
        Cluster(folder, "--max-attempts", 100, "--lease-seconds", 6, database=url) as cluster,
        Relay(cluster.url) as relay,
    ):
        killer = Killer(cluster, cluster.start_worker(server=relay.url), relay)
        cluster.add_dataset("patterns", patterns_archive())
        for number, (spec, expected) in enumerate(cases, 1):
            run = cluster.submit(spec)
            kills = harass(killer, run, deck, dice)
            landed.update(kills)
            faults = faults_of(cluster, run, expected)
            broken += bool(faults)
            expired += sum(one["outcome"] == "expired" for one in cluster.api.read(run)["attempts"])
            print(f"run {number}: {len(kills)} kills, {'; '.join(faults) or 'identical'}")

    print(f"{'':12}" + "".join(f"{phase:>12}" for phase in PHASES))
    for process in PROCESSES:
        print(f"{process:12}" + "".join(f"{landed[process, phase]:12}" for phase in PHASES))
    print(
        f"{landed.total()} kills, {expired} expired leases; {broken} of {len(cases)} runs differ\n"
    )
    return (
        not broken and len(landed) == len(KINDS) and landed.total() >= ENOUGH_PER_RUN * len(cases)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--database", choices=["sqlite", "postgres"], help="default: both")
    arguments = parser.parse_args()

    passed = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        specs = draw_specs(random.Random(arguments.seed), arguments.runs)
        cases = list(zip(specs, train_unbroken(folder / "unbroken", specs), strict=True))
        for name in [arguments.database] if arguments.database else ["sqlite", "postgres"]:
            url = None
            if name == "postgres":
                url = stack.enter_context(running_postgres()).create_database()
            print(name)
            passed.append(trial(folder / name, url, cases, arguments.seed))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()

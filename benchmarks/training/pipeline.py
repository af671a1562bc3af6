"""Time the input pipeline alone, and the step alone, on a folder of photos in class folders.

The pipeline reads, decodes, resizes and augments. It must outrun the step to keep a device busy.
Its threads share Python's lock, so it is timed on one and on as many as it would use.
"""

import argparse
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tests.support.children import Bench
from tests.support.datasets import train_job
from tests.worker.importers.uploads import Import
from towerwatch.spec.timeline import START
from towerwatch.wire.protocol import DatasetFiles
from towerwatch_worker.child.context import Devices
from towerwatch_worker.supervisor.cores import usable_cores
from towerwatch_worker.training.environment import choose_settings
from towerwatch_worker.training.startup import started_tensorflow

if TYPE_CHECKING:
    from towerwatch_worker.training.feed import Feed
    from towerwatch_worker.training.loop import Loop

_POLICIES = ("none", "standard", "strong")
_ROUNDS = 3
_STEPS = 3


def imported(bench: Bench, photos: Path) -> DatasetFiles:
    done = Import(bench.folder, photos, roots=(photos,)).run()
    for blob in done.blobs.values():
        bench.put(blob)
    return DatasetFiles(facts=done.facts, index=done.imported.index, shards=done.imported.shards)


def speed_of_feed(feed: "Feed") -> float:
    began = time.perf_counter()
    return sum(examples.size for examples in feed.training(START)) / (time.perf_counter() - began)


def speed_of_step(loop: "Loop") -> float:
    examples = next(loop.feed.training(START))
    time.sleep(1)  # For the feed to finish reading ahead.
    began = time.perf_counter()
    taken = [loop.step(examples, step, 1e-4, watched=False)[0] for step in range(_STEPS)]
    loop.step.read(taken[-1])
    return _STEPS * examples.size / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--gpu", action="store_true", help="Not yet run on a GPU.")
    parser.add_argument("--side", type=int, default=224)
    arguments, cores = parser.parse_args(), usable_cores()
    with tempfile.TemporaryDirectory() as folder:
        bench, size = Bench(folder), [arguments.side] * 2
        dataset = imported(bench, arguments.photos.resolve())
        jobs = {
            policy: train_job(
                dataset, model={"name": "resnet"}, input={"size": size, "augment": policy}
            )
            for policy in _POLICIES
        }
        job = jobs["standard"]
        context = replace(bench.context(), devices=Devices(int(arguments.gpu), threads=cores))
        settings = choose_settings(job, context.devices, context.place)
        with started_tensorflow(job.spec, context, settings, "") as towers:
            from towerwatch_worker.tasks.classification import Classification
            from towerwatch_worker.training.assembly import assemble
            from towerwatch_worker.training.feed import Feed
            from towerwatch_worker.training.records import Records

            loop, records = assemble(job, context, towers), Records(dataset, context)
            feeds = {
                (policy, threads): Feed(
                    Classification(one.spec, records), one.spec, towers, threads
                )
                for policy, one in jobs.items()
                for threads in sorted({1, cores})
            }
            speed_of_step(loop)  # It is traced.
            rounds = [
                [speed_of_step(loop), *map(speed_of_feed, feeds.values())] for _ in range(_ROUNDS)
            ]
    step, *speeds = map(statistics.median, zip(*rounds, strict=True))
    print(f"The step alone: {step:,.0f} photos a second")
    for (policy, threads), speed in zip(feeds, speeds, strict=True):
        print(f"Augmentation {policy}, {threads} thread(s): {speed:,.0f}, {speed / step:.1f} times")


if __name__ == "__main__":
    main()

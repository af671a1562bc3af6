"""Flip 5% of 10,000 Fashion-MNIST labels at random, train, and count those that suspicion finds.

The spec is the default but for its length. The pictures are Debian's dataset-fashion-mnist.
"""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

from tests.support.cluster import Cluster
from tests.support.real_pictures import archive_of, fashion, flipped, number_of

PICTURES, SHARE, EPOCHS = 10_000, 0.05, 6


def measure(cluster: Cluster, seed: int) -> None:
    splits, wrong = flipped(fashion(PICTURES), SHARE, seed)
    cluster.add_dataset(f"flipped{seed}", archive_of(splits))
    run = cluster.submit({"dataset": f"flipped{seed}", "epochs": EPOCHS, "seed": seed})
    cluster.until(run, lambda found: found["state"] == "succeeded", "the run's end", 3600)
    for sort in ("suspicion", "loss"):
        listed = cluster.api.items(f"{run}/examples", split="train", sort=sort)
        hits = len(wrong.intersection(map(number_of, islice(listed, len(wrong)))))
        print(f"seed {seed}, by {sort}: {hits} of the first {len(wrong)}, {hits / len(wrong):.1%}")
    for finding in cluster.api.items(f"{run}/findings"):
        print(f"seed {seed}, {finding['severity']} at step {finding['step']}: {finding['message']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[1, 2, 3], help="Of flips and run.")
    seeds = parser.parse_args().seeds
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        cluster.start_worker()
        for seed in seeds:
            measure(cluster, seed)


if __name__ == "__main__":
    main()

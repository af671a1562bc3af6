"""Time training through the service beside a bare `tf.function` loop and a plain `fit()`."""

import argparse
import os
import statistics
import tempfile
from collections.abc import Iterable

from benchmarks.training.contenders import Contest
from benchmarks.training.turns import Way, steps_per_second
from benchmarks.training.workloads import ON_CPU, ON_GPU, Workload
from tests.support.cluster import Cluster
from tests.support.server import checked

_SHARE_OF_BARE = 0.95
_SECONDS_BEHIND = 2


def show(title: str, figures: Iterable[float], least: float = 0, most: float = 0) -> None:
    low, *_ = values = sorted(figures)
    median, verdict = statistics.median(values), ""
    if least or most:
        met = median >= least if least else median <= most
        verdict = f", target {least or most:g}: {'met' if met else 'MISSED'}"
    print(f"  {title:<42}{median:>9,.2f}  ({low:,.2f} to {values[-1]:,.2f}){verdict}", flush=True)


def compare_speeds(contest: Contest, workload: Workload, turns: int, seconds: float) -> None:
    """Ratios are taken within each round of turns."""
    rounds = steps_per_second(
        [contest.service, contest.bare_loop, contest.keras_fit], turns, seconds
    )
    for n, name in enumerate(("Towerwatch", "the bare loop", "Keras's fit()")):
        show(f"Examples a second, {name}", (workload.batch_size * one[n] for one in rounds))
    show("Times the bare loop", (ours / bare for ours, bare, _ in rounds), least=_SHARE_OF_BARE)
    show("Times fit()", (ours / fit for ours, _, fit in rounds), least=workload.times_keras)


def compare_starts(contest: Contest, count: int) -> None:
    def start(way: Way) -> float:
        with way() as training:
            return training.seconds_to_first_step

    rounds = [(start(contest.service), start(contest.keras_fit)) for _ in range(count)]
    show("Seconds from submitting to step 1", (ours for ours, _ in rounds))
    show("Seconds from launching fit() to step 1", (fit for _, fit in rounds))
    show("Seconds behind it", (ours - fit for ours, fit in rounds), most=_SECONDS_BEHIND)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--gpu", action="store_true", help="Larger models. Not yet run on a GPU.")
    where.add_argument(
        "--avx2",
        action="store_true",
        help="Act as a CPU without AVX-512, where TensorFlow leaves oneDNN off unless told.",
    )
    parser.add_argument("--only", nargs="+", choices=[one.name for one in ON_CPU])
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--seconds", type=float, default=3, help="Of each turn.")
    parser.add_argument("--starts", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.avx2:
        os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
    for_keras = {"TF_ENABLE_ONEDNN_OPTS": "0"} if arguments.avx2 else {}
    if arguments.gpu:  # The three share its memory.
        os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"

    with tempfile.TemporaryDirectory() as folder, Cluster(folder, "--auth") as cluster:
        token = checked(cluster.api.post("/tokens", json={"name": "worker", "role": "worker"}))
        gpus = "all" if arguments.gpu else "none"
        worker = cluster.start_worker(TOWERWATCH_TOKEN=token["token"], TOWERWATCH_GPUS=gpus)
        for workload in ON_GPU if arguments.gpu else ON_CPU:
            if arguments.only and workload.name not in arguments.only:
                continue
            contest = Contest(cluster, worker, workload, for_keras)
            if arguments.gpu and contest.environment["device"] != "gpu":
                parser.error("this machine has no GPU")
            setting = "{hardware}, TensorFlow {tensorflow}, Keras {keras}"
            print(f"{workload.name}, batches of {workload.batch_size}, on", end=" ")
            print(setting.format(**contest.environment))
            if arguments.turns:
                compare_speeds(contest, workload, arguments.turns, arguments.seconds)
            if arguments.starts:
                compare_starts(contest, arguments.starts)


if __name__ == "__main__":
    main()

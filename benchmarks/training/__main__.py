"""Time training through the service beside a bare `tf.function` loop and a plain `fit()`."""

import argparse
import os
import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.training.contenders import Contest
from benchmarks.training.turns import Way, steps_per_second
from benchmarks.training.workloads import ON_CPU, ON_GPU
from tests.support.cluster import Cluster
from tests.support.server import checked

_SHARE_OF_BARE = 0.95
_SECONDS_BEHIND = 2


class Rival(NamedTuple):
    name: str
    way: Way
    target: float
    average: Callable[[NDArray[Any]], float] = np.mean


def show(title: str, figure: float, each: NDArray[Any], least: float = 0, most: float = 0) -> None:
    verdict = ""
    if least or most:
        met = figure >= least if least else figure <= most
        verdict = f", target {least or most:g}: {'met' if met else 'MISSED'}"
    spread = f"({each.min():,.2f} to {each.max():,.2f})"
    print(f"  {title:<42}{figure:>9,.2f}  {spread}{verdict}", flush=True)


def compare_speeds(rounds: list[list[float]], rivals: list[Rival], batch_size: int) -> None:
    """Ours is a mean: a median would drop the turns with a log point or an epoch's end."""
    ours, *others = batch_size * np.transpose(rounds)
    show("Examples a second, Towerwatch", ours.mean(), ours)
    for rival, theirs in zip(rivals, others, strict=True):
        speed = rival.average(theirs)
        show(f"Examples a second, {rival.name}", speed, theirs)
        ratios = ours[theirs > 0] / theirs[theirs > 0]
        show(f"Times {rival.name}", ours.mean() / speed, ratios, least=rival.target)


def compare_starts(contest: Contest, count: int) -> None:
    def start(way: Way) -> float:
        with way() as training:
            return training.seconds_to_first_step

    rounds = [(start(contest.service), start(contest.keras_fit)) for _ in range(count)]
    ours, fit = np.transpose(rounds)
    show("Seconds from submitting to step 1", np.median(ours), ours)
    show("Seconds from launching fit() to step 1", np.median(fit), fit)
    show("Seconds behind it", np.median(ours - fit), ours - fit, most=_SECONDS_BEHIND)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--gpu", action="store_true", help="Larger models. Not yet run on a GPU.")
    where.add_argument(
        "--avx2",
        action="store_true",
        help="Act as a CPU without AVX-512, where TensorFlow leaves oneDNN off unless told.",
    )
    parser.add_argument(
        "--spare-cores",
        action="store_true",
        help="Give the step half of the cores, as a worker with two slots does. Leaves out fit().",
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
        worker = cluster.start_worker(
            TOWERWATCH_TOKEN=token["token"],
            TOWERWATCH_GPUS=gpus,
            TOWERWATCH_CPU_SLOTS="2" if arguments.spare_cores else "1",
        )
        for workload in ON_GPU if arguments.gpu else ON_CPU:
            if arguments.only and workload.name not in arguments.only:
                continue
            contest = Contest(cluster, worker, workload, for_keras)
            if arguments.gpu and contest.environment["device"] != "gpu":
                parser.error("this machine has no GPU")
            setting = "{hardware}, TensorFlow {tensorflow}, Keras {keras}"
            print(f"{workload.name}, batches of {workload.batch_size}, on", end=" ")
            print(setting.format(**contest.environment))
            rivals = [Rival("the bare loop", contest.bare_loop, _SHARE_OF_BARE)]
            if not arguments.spare_cores:  # It would take them all.
                # It now and then idles for seconds in tf.data as an epoch ends, perhaps for having
                # been frozen. Its median does not hold that against it.
                rivals.append(Rival("fit()", contest.keras_fit, workload.times_keras, np.median))
            if arguments.turns:
                ways = [contest.service, *(rival.way for rival in rivals)]
                rounds = steps_per_second(ways, arguments.turns, arguments.seconds)
                compare_speeds(rounds, rivals, workload.batch_size)
            if arguments.starts and not arguments.spare_cores:
                compare_starts(contest, arguments.starts)


if __name__ == "__main__":
    main()

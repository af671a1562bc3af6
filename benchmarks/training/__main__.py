"""Time training through the service beside a bare `tf.function` loop and a plain `fit()`.

The three take turns, each in a fresh process. `--gpu` trains larger models on the first GPU, and
has not been run on one.
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Sequence

from benchmarks.training.contenders import Contest, Timing
from benchmarks.training.workloads import ON_CPU, ON_GPU, Workload
from tests.support.cluster import Cluster
from tests.support.server import checked

_SHARE_OF_BARE = 0.95
_SECONDS_BEHIND = 2


def report(workload: Workload, rounds: Sequence[Sequence[Timing]]) -> None:
    """Ratios are taken within each round."""

    def line(title: str, figure: Callable[..., float], target: str = "") -> float:
        values = [figure(*timings) for timings in rounds]
        median = statistics.median(values)
        spread = f"{min(values):,.2f} to {max(values):,.2f}"
        print(f"  {title:<42}{median:>10,.2f}  ({spread}) {target}")
        return median

    print(f"{workload.name}, batches of {workload.batch_size}, medians of {len(rounds)} rounds:")
    for n, name in enumerate(("Towerwatch", "the bare loop", "Keras's fit()")):
        line(f"Examples a second, {name}", lambda *three, n=n: three[n].examples_per_second)
    for n, name, target in ((1, "bare loop", _SHARE_OF_BARE), (2, "fit()", workload.times_keras)):
        line(
            f"Times the {name}",
            lambda *three, n=n: three[0].examples_per_second / three[n].examples_per_second,
            f"target: {target} or more",
        )
    line("Seconds from submitting to step 1", lambda ours, *_: ours.seconds_to_first_step)
    line("Seconds from launching fit() to step 1", lambda *three: three[2].seconds_to_first_step)
    line(
        "Seconds behind it",
        lambda ours, _, fit: ours.seconds_to_first_step - fit.seconds_to_first_step,
        f"target: {_SECONDS_BEHIND} or less",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--only", choices=["2D", "3D"])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Cluster(folder, "--auth") as cluster:
        token = checked(cluster.api.post("/tokens", json={"name": "worker", "role": "worker"}))
        gpus = "all" if arguments.gpu else "none"
        worker = cluster.start_worker(TOWERWATCH_TOKEN=token["token"], TOWERWATCH_GPUS=gpus)
        for workload in ON_GPU if arguments.gpu else ON_CPU:
            if arguments.only not in (None, workload.name):
                continue
            contest = Contest(cluster, worker, workload)
            if arguments.gpu and contest.environment["device"] != "gpu":
                parser.error("this machine has no GPU")
            ways = (contest.service, contest.bare_loop, contest.keras_fit)
            report(workload, [[way() for way in ways] for _ in range(arguments.rounds)])
            print("  On {hardware}, TensorFlow {tensorflow}, Keras {keras}.".format(**contest.environment))


if __name__ == "__main__":
    main()

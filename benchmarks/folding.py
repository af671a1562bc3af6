"""Time a segmenter's training step with its 3D layers folded, and with TensorFlow's own.

oneDNN is chosen before TensorFlow loads, so each setting has a process, and they take turns.
With ONEDNN_MAX_CPU_ISA=AVX2, a CPU that has AVX-512 runs as one that does not.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import time
from contextlib import ExitStack
from multiprocessing.connection import Connection
from typing import Any
from unittest import mock

from tests.support.children import Bench
from tests.support.datasets import train_job
from tests.support.volumes import case_of, phantom, store_cases
from towerwatch_cli.spec_files import read_spec
from towerwatch_worker.training.environment import Settings
from towerwatch_worker.training.startup import started_tensorflow

SETTINGS = {
    "folded, oneDNN on": (True, True),
    "native, oneDNN off": (False, False),
    "native, oneDNN on": (False, True),
}
ROUNDS = 7


def serve_steps(spec: dict[str, Any], fold: bool, onednn: bool, parent: Connection) -> None:
    """Answer each request with a step's seconds, loss and gradient norms."""
    with ExitStack() as stack:
        bench = Bench(stack.enter_context(tempfile.TemporaryDirectory()))
        cases = [case_of(*phantom(seed, (35, 50, 36))) for seed in range(9)]
        job, context = train_job(store_cases(bench.put, cases, 8), **spec), bench.context()
        settings = Settings(context.devices.threads, 2, onednn)
        towers = stack.enter_context(started_tensorflow(job.spec, context, settings, ""))
        from towerwatch_worker.training import assembly, network

        if not fold:
            stack.enter_context(mock.patch.object(network, "folded", lambda model, **_: model))
        loop = assembly.assemble(job, context, towers)
        examples = next(loop.feed.training(loop.progress.position))
        while step := parent.recv():
            started = time.perf_counter()
            result = loop.step.read(loop.step(examples, step, 1e-4, watched=False)[0])
            seconds = time.perf_counter() - started
            parent.send((seconds, [result.sums["loss"], *result.gradient_norms.numpy()]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spec")
    spec, spawning = read_spec(parser.parse_args().spec), multiprocessing.get_context("spawn")
    del spec["dataset"]  # Made-up cases stand in for it.
    children = {}
    for name, setting in SETTINGS.items():
        children[name], theirs = spawning.Pipe()
        spawning.Process(target=serve_steps, args=(spec, *setting, theirs)).start()
        theirs.close()

    def take_step(step: int) -> list[tuple[float, list[float]]]:
        results = []
        for child in children.values():
            child.send(step)
            results.append(child.recv())
        return results

    (_, ours), (_, stock), _ = take_step(1)
    rounds = [take_step(step) for step in range(2, 2 + ROUNDS)]
    times = [statistics.median(time for time, _ in own) for own in zip(*rounds, strict=True)]
    for (name, child), seconds in zip(children.items(), times, strict=True):
        child.send(None)
        print(f"{name}: {seconds * 1000:.0f} ms a step, {seconds / times[0]:.1f} times the first")
    loss, *norms = (abs(a / b - 1) for a, b in zip(ours, stock, strict=True))
    print(f"First step: the losses differ by {loss:.1g}, gradients' norms by {max(norms):.1g}")


if __name__ == "__main__":
    main()

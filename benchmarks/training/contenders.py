"""Train a workload in each of the three ways, and note when each step ended."""

import io
import json
import os
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.training.workloads import Workload
from tests.support.cluster import Cluster
from tests.support.waiting import wait_for

_SCRIPTS = Path(__file__).with_name("scripts.py")


@dataclass(frozen=True)
class Timing:
    seconds_to_first_step: float
    examples_per_second: float


class Contest:
    def __init__(self, cluster: Cluster, worker: Any, workload: Workload) -> None:
        """A first run fills the worker's cache, and gives the scripts their model."""
        self._cluster, self._worker, self._workload = cluster, worker, workload
        self._folder = cluster.folder / workload.name
        self._folder.mkdir()
        self._inputs, labels, archive = workload.data()
        np.save(self._folder / "inputs.npy", self._inputs)
        np.save(self._folder / "labels.npy", labels)
        cluster.add_dataset(workload.name, archive)
        run = cluster.submit(workload.spec(self._inputs, steps=1))
        self.environment = cluster.reaches(run, "succeeded")["attempts"][0]["environment"]
        model = cluster.api.get(f"{run}/checkpoints/latest/model.keras").content
        zipfile.ZipFile(io.BytesIO(model)).extract("config.json", self._folder)

    def service(self) -> Timing:
        cluster, submitted = self._cluster, time.time()
        run = cluster.submit(self._workload.spec(self._inputs, self._workload.steps))
        cluster.api.get(f"{run}/events", timeout=None)  # As a viewer would, to the run's end.
        cluster.reaches(run, "succeeded")
        wait_for(lambda: not self._worker.children(), "the job's process to end")
        return self._timing(submitted, cluster.api.read(f"{run}/series", name="train/loss")["times"])

    def bare_loop(self) -> Timing:
        onednn = str(int(self.environment["onednn"]))
        return self._script("loop", ENVIRONMENT=json.dumps(self.environment), TF_ENABLE_ONEDNN_OPTS=onednn)

    def keras_fit(self) -> Timing:
        return self._script("fit")

    def _script(self, name: str, **variables: str) -> Timing:
        """The server and the worker are frozen meanwhile, so that it has the machine to itself."""
        work, idle = self._workload, (self._cluster.server.process, self._worker.process)
        command = [sys.executable, _SCRIPTS, name, self._folder, work.batch_size, work.steps]
        hidden = {"CUDA_VISIBLE_DEVICES": "-1"} if self.environment["device"] == "cpu" else {}
        env = {**os.environ, "NO_GCE_CHECK": "true", **hidden, **variables}
        for process in idle:
            process.suspend()
        try:
            launched = time.time()
            done = subprocess.run(list(map(str, command)), env=env, capture_output=True, check=False)
        finally:
            for process in idle:
                process.resume()
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        time.sleep(1)  # For the worker to be waiting in a claim again.
        return self._timing(launched, json.loads(done.stdout))

    def _timing(self, began: float, ends: list[float]) -> Timing:
        work = self._workload
        assert len(ends) == work.steps
        examples = (work.steps - work.warm_steps) * work.batch_size
        return Timing(ends[0] - began, examples / (ends[-1] - ends[work.warm_steps - 1]))

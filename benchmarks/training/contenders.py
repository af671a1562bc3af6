"""Train a workload in each of the three ways, without end, and note when each step ended."""

import io
import json
import os
import re
import sys
import threading
import time
import zipfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.training.workloads import Workload
from tests.support.cluster import Cluster, Service
from tests.support.waiting import wait_for

_SCRIPTS = Path(__file__).with_name("scripts.py")
_ENDLESS = 10**6


@dataclass(frozen=True)
class Training:
    """One that has taken its first step."""

    seconds_to_first_step: float
    processes: list[psutil.Process]
    """All that work for it."""
    ends: Callable[[], list[float]]


class Contest:
    def __init__(
        self, cluster: Cluster, worker: Any, workload: Workload, for_keras: dict[str, str]
    ) -> None:
        """A first run fills the worker's cache, and gives the scripts their model."""
        self._cluster, self._worker, self._workload = cluster, worker, workload
        self._for_keras = for_keras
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

    @contextmanager
    def service(self) -> Iterator[Training]:
        """With one viewer of its live events."""
        cluster, submitted = self._cluster, time.time()
        run = cluster.submit(self._workload.spec(self._inputs, _ENDLESS))

        def ends() -> list[float]:
            return list(cluster.api.read(f"{run}/series", name="train/loss")["times"])

        with cluster.api.stream("GET", f"{run}/events", timeout=None) as events:
            lines = events.iter_lines()
            if not any("train/loss" in line for line in lines):
                raise RuntimeError(cluster.api.read(run)["state_reason"])
            viewer = threading.Thread(target=deque, args=(lines, 0))
            viewer.start()
            try:
                parts = [cluster.server.process, self._worker.process, self._worker.child()]
                yield Training(ends()[0] - submitted, parts, ends)
            finally:
                cluster.api.post(f"{run}/cancel")
                viewer.join()
        wait_for(lambda: not self._worker.children(), "the job's process to end")

    def bare_loop(self) -> AbstractContextManager[Training]:
        onednn, settings = str(int(self.environment["onednn"])), json.dumps(self.environment)
        return self._script("loop", {"ENVIRONMENT": settings, "TF_ENABLE_ONEDNN_OPTS": onednn})

    def keras_fit(self) -> AbstractContextManager[Training]:
        return self._script("fit", self._for_keras)

    @contextmanager
    def _script(self, name: str, variables: dict[str, str]) -> Iterator[Training]:
        command = [sys.executable, _SCRIPTS, name, self._folder, self._workload.batch_size]
        hidden = {"CUDA_VISIBLE_DEVICES": "-1"} if self.environment["device"] == "cpu" else {}
        env = {**os.environ, "NO_GCE_CHECK": "true", **hidden, **variables}
        launched, script = time.time(), Service(command, self._folder / f"{name}.log", env)

        def ends() -> list[float]:
            return list(map(float, re.findall(r"^Step ended at (\S+)\n", script.output, re.M)))

        try:
            yield Training(float(script.says("Step ended at ")) - launched, [script.process], ends)
        finally:
            script.end()

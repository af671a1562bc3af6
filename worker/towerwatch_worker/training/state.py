"""The file that a run goes on from: its variables by path, and its progress."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import FormatError, read_arrays, write_arrays
from towerwatch_worker.child.context import JobError
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.optimizer import Optimizer
from towerwatch_worker.training.progress import Progress
from towerwatch_worker.training.watch import Watch

KIND, VERSION = "training state", 1


@dataclass(frozen=True)
class Snapshot:
    """A copy in the host's memory, which further steps leave alone."""

    arrays: dict[str, NDArray[Any]]
    progress: Progress

    def write(self, file: Path) -> None:
        # A finite loss and gradient can still overflow a weight or a moving variance.
        for path, array in self.arrays.items():
            if not np.isfinite(array).all():
                raise JobError(
                    f"{path} is not finite after step {self.progress.position.step}, so the state "
                    "was not saved. Lower `optimizer.learning_rate`."
                )
        write_arrays(file, KIND, VERSION, self.arrays, self.progress.model_dump())


class State:
    def __init__(self, network: Network, optimizer: Optimizer, watch: Watch) -> None:
        groups = {
            "model": network.weights,
            "optimizer": optimizer.variables(),
            "watch": watch.baseline,
        }
        self._variables = {
            f"{group}/{path}": variable
            for group, variables in groups.items()
            for path, variable in variables.items()
        }

    def snapshot(self, progress: Progress) -> Snapshot:
        arrays = {path: variable.numpy() for path, variable in self._variables.items()}
        return Snapshot(arrays, progress.model_copy(deep=True))

    def restore(self, file: Path) -> Progress:
        try:
            arrays, header = read_arrays(file.read_bytes(), KIND, VERSION)
        except FormatError as error:
            raise JobError(f"The checkpoint cannot be read: {error}.") from error
        for path, variable in self._variables.items():
            if path in arrays and arrays[path].shape == tuple(variable.shape):
                variable.assign(arrays[path])
            # A fork that turns momentum on finds none saved, and starts at rest.
            elif not path.startswith("optimizer/momentum/"):
                raise JobError(
                    f"The checkpoint does not fit this model: it has no {path} of shape "
                    f"{tuple(variable.shape)}."
                )
        return Progress.model_validate(header)

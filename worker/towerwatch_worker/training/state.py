"""The file that a run goes on from: its variables by path, and its progress."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from towerwatch.formats.arrays import read_arrays, write_arrays
from towerwatch.formats.versions import FormatError
from towerwatch.wire.reports import Breakdown
from towerwatch_worker.child.context import JobError
from towerwatch_worker.training.ledger import Ledger
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.optimizer import Optimizer
from towerwatch_worker.training.progress import Progress
from towerwatch_worker.training.watch import Watch

KIND, VERSION = "training state", 1
_LEDGER = "examples/"


@dataclass(frozen=True)
class Snapshot:
    """A copy in the host's memory, which further steps leave alone."""

    arrays: dict[str, NDArray[Any]]
    progress: Progress

    def breakdown(self) -> Breakdown | None:
        """A finite loss and gradient can still overflow a weight or a moving variance."""
        for path, array in self.arrays.items():
            if not path.startswith(_LEDGER) and not np.isfinite(array).all():
                layer = re.sub(r"^(model|optimizer/\w+|watch)/|/[^/]*$", "", path)
                step = self.progress.position.step
                return Breakdown(step=step, place="variable", layers=[layer], variable=path)
        return None

    def write(self, file: Path) -> None:
        write_arrays(file, KIND, VERSION, self.arrays, self.progress.model_dump())


class State:
    def __init__(
        self, network: Network, optimizer: Optimizer, watch: Watch, ledger: Ledger
    ) -> None:
        self._ledger = ledger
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
        arrays |= {_LEDGER + path: array for path, array in self._ledger.arrays().items()}
        return Snapshot(arrays, progress.model_copy(deep=True))

    def restore(self, file: Path) -> Progress:
        try:
            arrays, header = read_arrays(file.read_bytes(), KIND, VERSION)
        except FormatError as error:
            raise JobError(f"The checkpoint cannot be read: {error}.") from error
        for path, variable in self._variables.items():
            if path in arrays and arrays[path].shape == tuple(variable.shape):
                variable.assign(arrays[path])
            elif path.startswith("watch/"):  # A fork watches a layer that its parent did not.
                variable.assign(arrays[path.replace("watch/", "model/", 1)])
            # A fork that turns momentum on finds none saved, and starts at rest.
            elif not path.startswith("optimizer/momentum/"):
                raise JobError(
                    f"The checkpoint does not fit this model: it has no {path} of shape "
                    f"{tuple(variable.shape)}."
                )
        self._ledger.restore({path.removeprefix(_LEDGER): one for path, one in arrays.items()})
        return Progress.model_validate(header)

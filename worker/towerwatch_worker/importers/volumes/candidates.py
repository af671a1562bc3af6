"""What any layout of volumes produces: cases that can be read, and those that were left out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from towerwatch.wire.datasets import DatasetProblem, Layout, Split
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.volumes.channels import Channels
from towerwatch_worker.importers.volumes.description import Description
from towerwatch_worker.volumes.nifti import Scan

_CAUSES_SHOWN = 3


@dataclass(frozen=True, eq=False)
class Candidate:
    source: str
    """Unique in the data set."""
    names: tuple[str, ...]
    """What `group_pattern` is searched in, in this order."""
    key: str | None
    """What its side of the split follows. Without one, its voxels do."""
    split: Split
    image: str
    mask: str
    """The files, for a problem to name."""
    read: Callable[[], tuple[Scan, NDArray[np.float32]]]
    """Gives the scan and its canonical mask, or raises a `ScanError`."""
    is_key_doubtful: bool = False


@dataclass
class Report:
    problems: list[DatasetProblem] = field(default_factory=list)
    losses: list[DatasetProblem] = field(default_factory=list)
    """Those of the problems that cost a case, one for each."""

    def remark(self, file: str, kind: str, message: str) -> None:
        self.problems.append(DatasetProblem(file=file, kind=kind, message=message))

    def leave_out(self, file: str, kind: str, message: str) -> None:
        self.remark(file, kind, message)
        self.losses.append(self.problems[-1])

    def require_most(self, kept: int) -> None:
        """What is left of a set that has lost most of its cases is not what its owner meant."""
        if len(self.losses) > kept:
            total = len(self.losses) + kept
            raise JobError(
                f"{len(self.losses):,} of {total:,} cases cannot be used.{self.causes()}"
            )

    def causes(self) -> str:
        """A line for the first of each of the commonest kinds."""
        problems = self.losses or self.problems
        counts = Counter(problem.kind for problem in problems)
        lines = []
        for kind, count in counts.most_common(_CAUSES_SHOWN):
            first = next(problem for problem in problems if problem.kind == kind)
            more = f" (and {count - 1:,} more)" * (count > 1)
            lines.append(f"\n{first.file}{more}: {first.message[:1000]}")
        return "".join(lines)


@dataclass(frozen=True)
class Candidates:
    layout: Layout
    cases: list[Candidate]
    channels: Channels
    description: Description

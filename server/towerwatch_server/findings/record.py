"""What the rules see of a run: its own steps, without a parent's, and only the latest of those."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.checkpoints import Epoch
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.findings import FindingKind
from towerwatch.wire.reports import MarginCounts
from towerwatch.wire.weight_stats import Statistic, WatchedLayers

_STEPS_TO_PROVE_ITSELF = 3000


@dataclass(frozen=True)
class Curve:
    """Finite values only."""

    steps: NDArray[np.int64]
    values: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.steps)


@dataclass(frozen=True)
class LayerLog:
    watched: WatchedLayers
    steps: list[int]
    statistics: dict[Statistic, NDArray[np.float32]]
    """A row for each tensor or activation, and a column for each of `steps`."""


@dataclass(frozen=True)
class Record:
    spec: ResolvedSpec
    facts: DatasetFacts
    on_gpu: bool
    start_step: int
    step: int
    last_step: int
    seconds: float
    """Since the run first started."""
    standing: Mapping[FindingKind, Mapping[str, float]]
    """With their evidence. A figure that hovers at a threshold must not clear one and raise it."""
    first_loss: float | None
    loss: Curve
    score: Curve
    """The accuracy or the macro Dice, in training."""
    input_wait: Curve
    layers: LayerLog
    epochs: list[Epoch]
    confusions: list[NDArray[np.int64]]
    """Only at a validation and at the end, since many classes make them large."""
    margins: list[MarginCounts]

    @property
    def guessing_loss(self) -> float:
        """About what a model scores that has learned nothing: the scale of this run's losses."""
        if self.spec.loss.name in ("dice", "dice_vae"):
            return 1.0
        return math.log(max(2, len(self.facts.classes)))

    @property
    def ended(self) -> bool:
        return self.step >= self.last_step

    @property
    def class_sizes(self) -> list[int]:
        """In the training split, in examples or voxels."""
        volumes = self.facts.volumes
        return volumes.voxel_counts if volumes else self.facts.class_counts["train"]

    def has_had(self, share: float) -> bool:
        """Whether that share of the run is done, or in a long run enough steps to judge it by."""
        start = max(self.start_step, self.spec.schedule.slow_start_steps)
        return self.step - start >= min(share * (self.last_step - start), _STEPS_TO_PROVE_ITSELF)

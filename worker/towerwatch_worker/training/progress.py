"""All that a run remembers besides tensors. It holds no time, so equal runs save equal bytes."""

import math
from collections.abc import Mapping

from pydantic import BaseModel, Field

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import START, Position

_FIRST_SCALE = 2.0**15


class Tally(BaseModel):
    """Means over examples, whatever the sizes of their batches."""

    examples: int = 0
    sums: dict[str, float] = Field(default_factory=dict)

    def add(self, sums: Mapping[str, float], examples: int) -> None:
        self.examples += examples
        for name, total in sums.items():
            self.sums[name] = self.sums.get(name, 0.0) + total

    def means(self) -> dict[str, float]:
        return {name: total / self.examples for name, total in sorted(self.sums.items())}


class LossScale(BaseModel):
    """Lifts small float16 gradients above zero. It stays just below what overflows."""

    value: float = _FIRST_SCALE
    good_steps: int = 0


class Progress(BaseModel):
    position: Position = START
    epoch_tally: Tally = Field(default_factory=Tally)
    recent_tally: Tally = Field(default_factory=Tally)
    """Since the last point of the series that are not written at every step."""
    loss_scale: LossScale | None = None
    history: dict[int, dict[str, float]] = Field(default_factory=dict)
    """Each validated epoch's scores, since a fork may judge them by another metric."""
    forgiven_epochs: int = 0
    """How much of the history does not count against the patience."""
    stopped_run: str | None = None
    """The id of the run that stopped early here. Other states hold no id, and so hash alike."""

    def adapt(self, run: str, spec: ResolvedSpec) -> None:
        """Fit what was saved to the run that goes on from it, which may be a fork."""
        scaled = spec.precision == "mixed_float16"
        self.loss_scale = (self.loss_scale or LossScale()) if scaled else None
        if self.stopped_run not in (None, run):
            self.stopped_run = None
            self.forgiven_epochs = max(self.history)

    def count_step(self, examples: int) -> None:
        at = self.position
        self.position = Position(step=at.step + 1, epoch=at.epoch, offset=at.offset + examples)

    def tally(self, sums: Mapping[str, float], examples: int) -> None:
        self.epoch_tally.add(sums, examples)
        self.recent_tally.add(sums, examples)

    def begin_next_epoch(self) -> None:
        self.position = Position(step=self.position.step, epoch=self.position.epoch + 1)
        self.epoch_tally = Tally()

    def out_of_patience(self, spec: ResolvedSpec) -> bool:
        """Neither a tie nor a score that is not finite is a new best."""
        if spec.early_stopping is None:
            return False
        sign = 1 if spec.checkpoints.mode == "min" else -1
        best, best_epoch = math.inf, 0
        for epoch, scores in sorted(self.history.items()):
            cost = sign * scores[spec.checkpoints.metric]
            if math.isfinite(cost) and cost < best:
                best, best_epoch = cost, epoch
        waited = max(self.history) - max(best_epoch, self.forgiven_epochs)
        return waited >= spec.early_stopping.patience

"""Enter the results of steps into the progress, the ledger and the series, several at a time.

Reading a result waits for the device, which then stands idle until it is given the next step.
"""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from towerwatch.spec.timeline import Position
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.training.autopsy import Autopsy
from towerwatch_worker.training.feed import StepInput
from towerwatch_worker.training.ledger import Ledger
from towerwatch_worker.training.progress import Progress, Tally
from towerwatch_worker.training.series import Series, Speedometer, under
from towerwatch_worker.training.step import Step, Taken


class _Unread(NamedTuple):
    at: Position
    time: float
    examples: StepInput
    rate: float
    taken: Taken


@dataclass
class Books:
    context: JobContext
    progress: Progress
    step: Step
    autopsy: Autopsy
    ledger: Ledger
    series: Series
    speedometer: Speedometer = field(default_factory=Speedometer)
    _unread: list[_Unread] = field(default_factory=list)

    def note(self, examples: StepInput, rate: float, taken: Taken) -> None:
        """Moves the position on at once. All else may wait for `settle`."""
        self.progress.count_step(examples.size)
        self.speedometer.count(examples.size)
        self._unread.append(_Unread(self.progress.position, time.time(), examples, rate, taken))
        # Several machines read together, so no clock may decide. They meet at each step anyway.
        if self.context.place.peers or self.series.is_due():
            self.settle()

    def settle(self) -> None:
        """Raises, with an account of it, at a step that the run cannot get past."""
        unread, self._unread = self._unread, []
        for at, when, examples, rate, taken in unread:
            result = self.step.read(taken)
            self.progress.tally(result.sums, examples.size)
            self.progress.loss_scale = result.loss_scale
            for batch, figures in zip(examples.batches, result.rows, strict=True):
                self.ledger.enter(batch.indices, figures)
            loss = result.sums["loss"] / examples.size
            self.series.add(at, under("train", {"loss": loss, "learning_rate": rate}), when)
            if not result.sound:
                self.series.flush()
                breakdown = self.autopsy(examples, at.step, result)
                self.context.send(breakdown)
                raise JobError(breakdown.describe())
        self.series.flush_if_due()

    def average(self) -> None:
        """Add a point to the series that one batch is too small for."""
        self.settle()
        means = self.progress.recent_tally.means()
        del means["loss"]  # It has a point at every step.
        self.series.add(self.progress.position, under("train", means) | self.speedometer.read())
        self.progress.recent_tally = Tally()

    def flush(self) -> None:
        self.settle()
        self.series.flush()

"""The training loop."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from towerwatch.spec.timeline import learning_rate
from towerwatch.wire.protocol import TrainJob
from towerwatch.wire.reports import Checkup
from towerwatch_worker.child.context import JobContext, JobError, JobInterruptedError
from towerwatch_worker.training.autopsy import Autopsy
from towerwatch_worker.training.checkpoints import Checkpoints
from towerwatch_worker.training.crew import Crew
from towerwatch_worker.training.feed import Feed, StepInput
from towerwatch_worker.training.ledger import Ledger
from towerwatch_worker.training.progress import Progress, Tally
from towerwatch_worker.training.series import Series, Speedometer
from towerwatch_worker.training.step import Step, StepResult
from towerwatch_worker.training.validation import Validation
from towerwatch_worker.training.watch import Watch

_STEPS_PER_AVERAGE = 10
"""The cadence of the series that one batch is too small for. Steps, unlike seconds, replay."""


@dataclass
class Loop:
    job: TrainJob
    context: JobContext
    crew: Crew
    progress: Progress
    last_step: int
    feed: Feed
    step: Step
    validate: Validation
    autopsy: Autopsy
    watch: Watch
    ledger: Ledger
    checkpoints: Checkpoints
    series: Series
    speedometer: Speedometer = field(default_factory=Speedometer)

    def run(self) -> None:
        while not self._finished():
            if self.crew.any(self.context.stop.is_set()):
                raise JobInterruptedError  # The last checkpoint holds everything.
            self._train_and_validate()

    def _train_and_validate(self) -> None:
        spec = self.job.spec
        self.speedometer.restart()
        for examples in self.speedometer.awaiting(self._until_stopped()):
            step, epoch = self.progress.position.step + 1, self.progress.position.epoch
            logged = step % spec.watch.every_steps == 0
            validated = examples.ends_epoch and epoch % spec.validation.every_epochs == 0
            if validated or step == self.last_step:
                self._step_and_validate(examples, logged)
                return
            result = self._update(examples, watched=logged, average=step % _STEPS_PER_AVERAGE == 0)
            if logged:
                self._log_point(examples, result)
            if examples.ends_epoch:
                self._end_epoch()
            if _checkup_due(step):
                self.series.flush()
                self.context.send(Checkup(step=step))
            if self.checkpoints.due(step):
                self._save()

    def _until_stopped(self) -> Iterator[StepInput]:
        """Before each step the machines agree whether to take it."""
        for examples in self._step_inputs():
            if self.crew.any(self.context.stop.is_set()):
                break
            yield examples
        else:
            self.crew.any(flag=True)  # The others, who have their input, wait to hear.
        self._save()
        raise JobInterruptedError

    def _step_inputs(self) -> Iterator[StepInput]:
        """Ends only if a stop comes while the feed is waiting for a shard."""
        with suppress(JobInterruptedError):
            while True:
                start = self.progress.position
                yield from self.feed.training(start)
                if self.progress.position == start:
                    self._end_epoch()  # A fork's larger batch did not fit.

    def _save(self) -> None:
        self.series.flush()
        self.checkpoints.save(self.checkpoints.snapshot(self.progress))

    def _update(self, examples: StepInput, *, watched: bool, average: bool) -> StepResult:
        at, scale = self.progress.position, self.progress.loss_scale
        rate = learning_rate(self.job.spec, at)
        result = self.step(
            examples, at.step + 1, rate, scale.value if scale else 1, watched=watched
        )
        self._record(examples, result, rate, average)
        self._check(examples, result)
        return result

    def _step_and_validate(self, examples: StepInput, logged: bool) -> None:
        """Take the epoch's last step, validate, and save a scored checkpoint."""
        progress = self.progress
        rate = learning_rate(self.job.spec, progress.position)
        # A step has one checkpoint, and this step's must be scored. So a stop that will not
        # wait for validation saves the step before, and the next attempt repeats this one.
        step_before = self.checkpoints.snapshot(progress)
        # Only validation tells whether this step is also the run's last, so watch it.
        result = self._update(examples, watched=True, average=True)
        at = progress.position
        self.series.flush()
        evaluation = self.validate()
        if evaluation is None:
            self.checkpoints.save(step_before)
            raise JobInterruptedError
        scores = _under("val", evaluation.metrics)
        self.series.add(at, scores)
        self.series.flush()
        self.ledger.enter_validation(at, evaluation.examples)

        row = _under("train", {**progress.epoch_tally.means(), "learning_rate": rate}) | scores
        progress.history[at.epoch] = scores
        if at.step < self.last_step and progress.out_of_patience(self.job.spec):
            progress.stopped_run = self.job.run
        if logged or self._finished():
            self._log_point(examples, result)
        self._end_epoch()
        self.checkpoints.save_scored(progress, row, evaluation)

        figures = ", ".join(f"{name} {value:.4g}" for name, value in row.items())
        print(f"Epoch {at.epoch}, step {at.step} of {self.last_step}: {figures}")
        if progress.stopped_run:
            print(f"Stopping early: {self.job.spec.checkpoints.metric} is no longer improving.")

    def _end_epoch(self) -> None:
        self.ledger.close_epoch(self.progress.position)
        self.progress.begin_next_epoch()

    def _finished(self) -> bool:
        progress = self.progress
        return progress.position.step >= self.last_step or progress.stopped_run is not None

    def _record(self, examples: StepInput, result: StepResult, rate: float, average: bool) -> None:
        progress = self.progress
        progress.count_step(result.sums, examples.size)
        self.speedometer.count(examples.size)
        for batch, figures in zip(examples.batches, result.rows, strict=True):
            self.ledger.enter(batch.indices, figures)
        values = {}
        if average:
            values = _under("train", progress.recent_tally.means()) | self.speedometer.read()
            progress.recent_tally = Tally()
        values |= {"train/loss": result.sums["loss"] / examples.size, "train/learning_rate": rate}
        self.series.add(progress.position, values)

    def _check(self, examples: StepInput, result: StepResult) -> None:
        """Go on after a skipped update only if a lower loss scale can mend it."""
        loss, scale = result.sums["loss"], self.progress.loss_scale
        if scale and math.isfinite(loss) and (result.applied or scale.value > 1):
            scale.record(overflowed=not result.applied)
        elif not result.applied:
            self.series.flush()
            breakdown = self.autopsy(examples, self.progress.position.step, result)
            self.context.send(breakdown)
            raise JobError(breakdown.describe())

    def _log_point(self, examples: StepInput, result: StepResult) -> None:
        step, every = self.progress.position.step, self.job.spec.watch.histogram_every_steps
        self.watch.move_baseline()
        self.context.send(self.watch.log_point(step, result.sight, examples.batches[-1].indices))
        if every and (step % every == 0 or self._finished()):
            self.context.send(self.watch.histograms(step, result.sight))


def _checkup_due(step: int) -> bool:
    """Most that goes wrong does so early. A scored checkpoint is a checkup too."""
    return step % (20 if step < 200 else 100) == 0


def _under(prefix: str, values: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}/{name}": value for name, value in values.items()}

"""The training loop."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from towerwatch.spec.timeline import learning_rate
from towerwatch.wire.protocol import TrainJob
from towerwatch.wire.reports import LogPoint
from towerwatch_worker.child.context import JobContext, JobError, JobInterruptedError
from towerwatch_worker.training.checkpoints import Checkpoints
from towerwatch_worker.training.feed import Feed, StepInput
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
    progress: Progress
    last_step: int
    feed: Feed
    step: Step
    validate: Validation
    watch: Watch
    checkpoints: Checkpoints
    series: Series
    speedometer: Speedometer = field(default_factory=Speedometer)

    def run(self) -> None:
        while not self._finished():
            if self.context.stop.is_set():
                raise JobInterruptedError  # The last checkpoint holds everything.
            self._train_and_validate()

    def _train_and_validate(self) -> None:
        spec = self.job.spec
        self.speedometer.restart()
        for examples in self._step_inputs():
            step, epoch = self.progress.position.step + 1, self.progress.position.epoch
            logged = step % spec.watch.every_steps == 0
            validated = examples.ends_epoch and epoch % spec.validation.every_epochs == 0
            if validated or step == self.last_step:
                self._step_and_validate(examples, logged)
                return
            result = self._update(examples, watched=logged, average=step % _STEPS_PER_AVERAGE == 0)
            if logged:
                self._log_point(result)
            if examples.ends_epoch:
                self.progress.begin_next_epoch()
            stopping = self.context.stop.is_set()
            if stopping or self.checkpoints.due(step):
                self.series.flush()
                self.checkpoints.save(self.checkpoints.snapshot(self.progress))
            if stopping:
                raise JobInterruptedError

    def _step_inputs(self) -> Iterator[StepInput]:
        try:
            while True:
                start = self.progress.position
                yield from self.feed.training(start)
                if self.progress.position == start:
                    self.progress.begin_next_epoch()  # A fork's larger batch did not fit.
        except JobInterruptedError:  # A stop came while the feed was waiting for a shard.
            self.series.flush()
            self.checkpoints.save(self.checkpoints.snapshot(self.progress))
            raise

    def _update(self, examples: StepInput, *, watched: bool, average: bool) -> StepResult:
        at, scale = self.progress.position, self.progress.loss_scale
        rate = learning_rate(self.job.spec, at)
        result = self.step(
            examples, at.step + 1, rate, scale.value if scale else 1, watched=watched
        )
        self._record(examples, result, rate, average)
        self._check(result)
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

        row = _under("train", {**progress.epoch_tally.means(), "learning_rate": rate}) | scores
        progress.history[at.epoch] = scores
        if at.step < self.last_step and progress.out_of_patience(self.job.spec):
            progress.stopped_run = self.job.run
        if logged or self._finished():
            self._log_point(result)
        progress.begin_next_epoch()
        self.checkpoints.save_scored(progress, row, evaluation)

        figures = ", ".join(f"{name} {value:.4g}" for name, value in row.items())
        print(f"Epoch {at.epoch}, step {at.step} of {self.last_step}: {figures}")
        if progress.stopped_run:
            print(f"Stopping early: {self.job.spec.checkpoints.metric} is no longer improving.")

    def _finished(self) -> bool:
        progress = self.progress
        return progress.position.step >= self.last_step or progress.stopped_run is not None

    def _record(self, examples: StepInput, result: StepResult, rate: float, average: bool) -> None:
        progress = self.progress
        progress.count_step(result.sums, examples.size)
        self.speedometer.count(examples.size)
        values = {}
        if average:
            values = progress.recent_tally.means()
            values["examples_per_second"] = self.speedometer.read()
            progress.recent_tally = Tally()
        values |= {"loss": result.sums["loss"] / examples.size, "learning_rate": rate}
        self.series.add(progress.position, _under("train", values))

    def _check(self, result: StepResult) -> None:
        """Go on after a skipped update only if a lower loss scale can mend it."""
        loss, scale = result.sums["loss"], self.progress.loss_scale
        if scale and math.isfinite(loss) and (result.applied or scale.value > 1):
            scale.record(overflowed=not result.applied)
        elif not result.applied:
            self.series.flush()
            culprit = "gradient is not finite" if math.isfinite(loss) else f"loss is {loss}"
            raise JobError(
                f"The {culprit} at step {self.progress.position.step}, so that update was not "
                "applied. Lower `optimizer.learning_rate`, or set `optimizer.clip_norm`."
            )

    def _log_point(self, result: StepResult) -> None:
        self.watch.move_baseline()
        self.context.send(LogPoint(step=self.progress.position.step, statistics=result.statistics))


def _under(prefix: str, values: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}/{name}": value for name, value in values.items()}

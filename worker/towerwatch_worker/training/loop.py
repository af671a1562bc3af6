"""The training loop."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from towerwatch.spec.timeline import learning_rate
from towerwatch.wire.protocol import TrainJob
from towerwatch.wire.reports import Checkup
from towerwatch_worker.child.context import JobContext, JobInterruptedError
from towerwatch_worker.training.books import Books
from towerwatch_worker.training.checkpoints import Checkpoints
from towerwatch_worker.training.crew import Crew
from towerwatch_worker.training.feed import Feed, StepInput
from towerwatch_worker.training.ledger import Ledger
from towerwatch_worker.training.progress import Progress
from towerwatch_worker.training.series import under
from towerwatch_worker.training.step import Step
from towerwatch_worker.training.validation import Validation
from towerwatch_worker.training.watch import Sight, Watch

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
    watch: Watch
    ledger: Ledger
    checkpoints: Checkpoints
    books: Books

    def run(self) -> None:
        while not self._finished():
            if self.crew.any(self.context.stop.is_set()):
                raise JobInterruptedError  # The last checkpoint holds everything.
            self._train_and_validate()

    def _train_and_validate(self) -> None:
        spec, speedometer = self.job.spec, self.books.speedometer
        speedometer.restart()
        for examples in speedometer.awaiting(self._until_stopped()):
            step, epoch = self.progress.position.step + 1, self.progress.position.epoch
            logged = step % spec.watch.every_steps == 0
            validated = examples.ends_epoch and epoch % spec.validation.every_epochs == 0
            if validated or step == self.last_step:
                self._step_and_validate(examples, logged)
                return
            sight = self._update(examples, watched=logged)
            if step % _STEPS_PER_AVERAGE == 0:
                self.books.average()
            if sight:
                self._log_point(examples, sight)
            del sight  # It holds a copy of the weights.
            if examples.ends_epoch:
                self._end_epoch()
            if _checkup_due(step):
                self.books.flush()
                self.context.post(Checkup(step=step))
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
        self.books.flush()
        self.checkpoints.save(self.checkpoints.snapshot(self.progress))

    def _update(self, examples: StepInput, *, watched: bool) -> Sight | None:
        at = self.progress.position
        rate = learning_rate(self.job.spec, at)
        taken, sight = self.step(examples, at.step + 1, rate, watched=watched)
        self.books.note(examples, rate, taken)
        return sight

    def _step_and_validate(self, examples: StepInput, logged: bool) -> None:
        """Take the epoch's last step, validate, and save a scored checkpoint."""
        progress, books = self.progress, self.books
        rate = learning_rate(self.job.spec, progress.position)
        books.settle()
        # A step has one checkpoint, and this step's must be scored. So a stop that will not
        # wait for validation saves the step before, and the next attempt repeats this one.
        step_before = self.checkpoints.snapshot(progress)
        # Only validation tells whether this step is also the run's last, so watch it.
        sight = self._update(examples, watched=True)
        at = progress.position
        books.average()
        books.flush()
        evaluation = self.validate()
        if evaluation is None:
            self.checkpoints.save(step_before)
            raise JobInterruptedError
        scores = under("val", evaluation.metrics)
        books.series.add(at, scores)
        books.flush()
        self.ledger.enter_validation(at, evaluation.examples)

        row = under("train", {**progress.epoch_tally.means(), "learning_rate": rate}) | scores
        progress.history[at.epoch] = scores
        if at.step < self.last_step and progress.out_of_patience(self.job.spec):
            progress.stopped_run = self.job.run
        if sight and (logged or self._finished()):
            self._log_point(examples, sight)
        self._end_epoch()
        self.checkpoints.save_scored(progress, row, evaluation)

        figures = ", ".join(f"{name} {value:.4g}" for name, value in row.items())
        print(f"Epoch {at.epoch}, step {at.step} of {self.last_step}: {figures}")
        if progress.stopped_run:
            print(f"Stopping early: {self.job.spec.checkpoints.metric} is no longer improving.")

    def _end_epoch(self) -> None:
        self.books.settle()
        self.ledger.close_epoch(self.progress.position)
        self.progress.begin_next_epoch()

    def _finished(self) -> bool:
        progress = self.progress
        return progress.position.step >= self.last_step or progress.stopped_run is not None

    def _log_point(self, examples: StepInput, sight: Sight) -> None:
        step, every = self.progress.position.step, self.job.spec.watch.histogram_every_steps
        self.books.settle()
        self.context.post(self.watch.log_point(step, sight, examples.batches[-1].indices))
        if every and (step % every == 0 or self._finished()):
            self.context.post(self.watch.histograms(step, sight))


def _checkup_due(step: int) -> bool:
    """Most that goes wrong does so early. A scored checkpoint is a checkup too."""
    return step % (20 if step < 200 else 100) == 0

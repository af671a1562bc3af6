"""Decide when a checkpoint is due, and write it: the state, and with scores the model and card."""

import time
from pathlib import Path

import keras
import PIL
import tensorflow as tf

import towerwatch
from towerwatch.wire.card import Origin
from towerwatch.wire.protocol import TrainJob
from towerwatch.wire.reports import Checkpointed, Scores
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.tasks.task import Evaluation, Task
from towerwatch_worker.training.model_file import write_model
from towerwatch_worker.training.progress import Progress
from towerwatch_worker.training.state import Snapshot, State


class Checkpoints:
    """On any machine but a run's first it writes nothing."""

    def __init__(
        self, job: TrainJob, context: JobContext, task: Task, state: State, export: keras.Model
    ) -> None:
        self._job = job
        self._context = context
        self._task = task
        self._state = state
        self._export = export
        self._saved_at = time.monotonic()

    def due(self, step: int) -> bool:
        cadence = self._job.spec.checkpoints
        if not self._context.reports:
            return False
        if cadence.every_seconds and time.monotonic() - self._saved_at >= cadence.every_seconds:
            return True
        return any(step % n == 0 for n in (cadence.every_steps, cadence.keep_every_steps) if n)

    def snapshot(self, progress: Progress) -> Snapshot:
        return self._state.snapshot(progress)

    def save_trial(self, progress: Progress) -> None:
        """Write all that an epoch's end will, so that a run that cannot save fails at once."""
        if self._context.reports:
            self._write_model().unlink()
            self.save(self.snapshot(progress))

    def save_scored(
        self, progress: Progress, metrics: dict[str, float], evaluation: Evaluation
    ) -> None:
        if not self._context.reports:
            return
        card = self._task.card(self._export, metrics, self._origin(progress))
        state = self._write_state(self.snapshot(progress))  # First: it refuses spoiled weights.
        model = self._context.attach(self._write_model())
        cases, masks = evaluation.attach_cases(self._context)
        scores = Scores(
            metrics=metrics,
            confusion=evaluation.confusion,
            model=model,
            card=card,
            cases=cases,
            masks=masks,
        )
        self._send(progress, state, scores)

    def save(self, snapshot: Snapshot) -> None:
        if self._context.reports:
            self._send(snapshot.progress, self._write_state(snapshot), scores=None)

    def _write_state(self, snapshot: Snapshot) -> Path:
        if breakdown := snapshot.breakdown():
            self._context.send(breakdown)
            raise JobError(breakdown.describe())
        file = self._context.scratch / "state.safetensors"
        snapshot.write(file)
        return file

    def _write_model(self) -> Path:
        file = self._context.scratch / "model.keras"
        write_model(self._export, file)
        return file

    def _send(self, progress: Progress, state: Path, scores: Scores | None) -> None:
        self._context.send(
            Checkpointed(
                epoch=_last_epoch(progress),
                position=progress.position,
                state=self._context.attach(state),
                scores=scores,
            )
        )
        self._saved_at = time.monotonic()

    def _origin(self, progress: Progress) -> Origin:
        job = self._job
        return Origin(
            run=job.run,
            name=job.name,
            step=progress.position.step,
            epoch=_last_epoch(progress),
            dataset=job.spec.dataset,
            fingerprint=job.dataset.facts.fingerprint,
            model=job.spec.model.model_dump(mode="json"),
            versions={
                "towerwatch": towerwatch.__version__,
                "tensorflow": tf.__version__,
                "keras": keras.__version__,
                "pillow": PIL.__version__,
            },
        )


def _last_epoch(progress: Progress) -> int:
    """The epoch of the last finished step."""
    at = progress.position
    return at.epoch if at.offset else at.epoch - 1

"""`towerwatch.keras.Callback`: log Keras 3's `fit()` to a tracked run, on any backend."""

import math
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import keras

from towerwatch.keras.figures import Figures, number
from towerwatch.keras.weights import WeightWatch, tensors_of
from towerwatch.tracking.run import TrackedRun

__all__ = ["Callback"]

_last_steps: WeakKeyDictionary[TrackedRun, int] = WeakKeyDictionary()
"""A second `fit()` goes on from the first, though its optimiser may count from 0 again."""
_epochs_done: WeakKeyDictionary[TrackedRun, int] = WeakKeyDictionary()


class Callback(keras.callbacks.Callback):  # type: ignore[misc]
    """Logs under the series names of Towerwatch's own loop. It does not finish the run.

    Args:
        run: From `towerwatch.track`.
        weights_every_steps: How often the weights' statistics are logged, or 0 for never. Each
            time, the weights are copied off the device twice.
    """

    def __init__(self, run: TrackedRun, *, weights_every_steps: int = 100) -> None:
        super().__init__()
        if not isinstance(run, TrackedRun):
            raise TypeError(f"Expected the run that towerwatch.track() gives, and got {run!r}.")
        if not isinstance(weights_every_steps, int) or weights_every_steps < 0:
            raise ValueError(
                f"`weights_every_steps` must be 0 or more steps, and got {weights_every_steps!r}."
            )
        self._run, self._every = run, weights_every_steps

    def on_train_begin(self, logs: object = None) -> None:
        self._batches: int | None = None
        self._watch: WeightWatch | None = None
        self._figures = Figures()

    def on_epoch_begin(self, epoch: int, logs: object = None) -> None:
        if self._batches is None:  # Not sooner, as another callback may restore a backup.
            self._begin(epoch)
        self._is_last_epoch = epoch + 1 == self.params.get("epochs")
        self._figures.begin_epoch()

    def on_train_batch_begin(self, batch: int, logs: object = None) -> None:
        model = self.model
        self._first_batch = batch
        self._done_before = 0 if self._one_by_one else _batches_done(model)
        rate = getattr(model.optimizer, "learning_rate", None)
        self._rate = {} if rate is None else {"train/learning_rate": number(rate)}
        self._before = None
        if self._every and model.built and self._watch is None:
            self._watch = WeightWatch(tensors_of(model))
        if self._watch and self._one_by_one and self._is_due(batch, 1):
            self._before = tensors_of(model)

    def on_train_batch_end(self, batch: int, logs: Mapping[str, Any] | None = None) -> None:
        batches = batch + 1 - self._first_batch
        if steps := self.params.get("steps"):  # An epoch's last execution may be a short one.
            batches = min(batches, steps - self._first_batch)
        elif not self._one_by_one:  # And of a stream, only the optimiser knows how short.
            batches = min(batches, _batches_done(self.model) - self._done_before) or batches
        due, previous = self._is_due(batch, batches), self._step
        self._batches = (self._batches or 0) + batches
        if self._step == previous:
            return
        _last_steps[self._run] = self._step
        model = self.model  # On JAX, this is what brings the variables up to date.
        ends_epoch = batch + 1 >= (steps or math.inf)
        figures = self._figures.of_step(model, logs or {}, ends_epoch=ends_epoch)
        self._run.log(self._rate, previous + 1)
        self._run.log(figures, self._step)
        if due and self._watch and (tensors := tensors_of(model)):
            if self._one_by_one and self._before is None:
                return  # The model was built by this very step.
            point = self._watch.log_point(self._step, tensors, self._before, self._ends_fit(batch))
            self._run._request("weight statistics", "PUT", "/weight-stats", point)
        self._before = None

    def on_epoch_end(self, epoch: int, logs: Mapping[str, Any] | None = None) -> None:
        done = _epochs_done[self._run] = max(_epochs_done.get(self._run, 0), epoch) + 1
        self._run.log({"epoch": done, **self._figures.of_epoch(logs or {})}, self._step)

    @property
    def _step(self) -> int:
        return self._first_step + (self._batches or 0) // self._batches_a_step

    def _begin(self, epoch: int) -> None:
        model = self.model
        self._batches_a_step: int = (
            getattr(_optimizer(model), "gradient_accumulation_steps", 1) or 1
        )
        self._one_by_one = model.steps_per_execution == 1
        # An update may be half accumulated.
        done, self._batches = divmod(_batches_done(model), self._batches_a_step)
        skipped = epoch * (self.params.get("steps") or 0) // self._batches_a_step
        self._first_step: int = _last_steps.get(self._run) or done or skipped

    def _ends_fit(self, batch: int) -> bool:
        return bool(self._is_last_epoch and batch + 1 >= (self.params.get("steps") or math.inf))

    def _is_due(self, batch: int, batches: int) -> bool:
        """Whether that many more batches, up to `batch`, make a log point."""
        step = self._first_step + ((self._batches or 0) + batches) // self._batches_a_step
        if not self._every or step == self._step:
            return False
        return step // self._every > self._step // self._every or self._ends_fit(batch)


def _optimizer(model: keras.Model) -> Any:
    """Mixed precision wraps the one that was given."""
    return getattr(model.optimizer, "inner_optimizer", model.optimizer)


def _batches_done(model: keras.Model) -> int:
    """An optimiser's first variable counts them. Its `iterations` are whole updates."""
    variables = getattr(_optimizer(model), "variables", None)
    return int(number(variables[0])) if variables else 0

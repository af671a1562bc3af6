"""Where a run stands, where it will end, and the learning rate on the way."""

import math
from bisect import bisect_right

from towerwatch.spec.schema import ResolvedSpec, RunSpec
from towerwatch.wire.base import Reply


class Position(Reply):
    """After `step` updates, the next batch starts at example `offset` of `epoch`'s order."""

    step: int = 0
    epoch: int = 1
    offset: int = 0


START = Position()


def first_position(spec: RunSpec) -> Position:
    return Position(step=spec.init.start_step) if spec.init else START


def batches(spec: ResolvedSpec, examples: int) -> int:
    """How many `examples` make. Per-tower batch norm cannot take a ragged batch."""
    if spec.batch_norm == "per_tower":
        return examples // spec.batch_size
    return math.ceil(examples / spec.batch_size)


def _steps(spec: ResolvedSpec, examples: int) -> int:
    """An update never reaches into the next epoch, so an epoch's last may have fewer batches."""
    return math.ceil(batches(spec, examples) / spec.optimizer.accumulate_steps)


def last_step(spec: ResolvedSpec, train_examples: int, start: Position | None = None) -> int:
    """The step at which the run ends, early stopping aside. A fork passes where it starts."""
    if spec.max_steps is not None:
        return spec.max_steps
    assert spec.epochs is not None
    start = start or first_position(spec)
    if start.epoch > spec.epochs:
        return start.step
    rest_of_epoch = _steps(spec, train_examples - start.offset)
    return start.step + rest_of_epoch + (spec.epochs - start.epoch) * _steps(spec, train_examples)


def learning_rate(spec: ResolvedSpec, at: Position) -> float:
    """The rate of the update that follows `at`."""
    schedule = spec.schedule
    if schedule.slow_start_learning_rate is not None and at.step < schedule.slow_start_steps:
        return schedule.slow_start_learning_rate
    step = at.step
    if schedule.per == "epoch":
        step = max(0, step - at.offset // spec.examples_per_step)
    return spec.optimizer.learning_rate * _decay(spec, step)


def _decay(spec: ResolvedSpec, step: int) -> float:
    schedule = spec.schedule
    if schedule.name == "constant":
        return 1.0
    if schedule.name == "step":
        assert schedule.factor is not None
        if schedule.every_steps is not None:
            return schedule.factor ** (step // schedule.every_steps)
        return schedule.factor ** bisect_right(sorted(schedule.boundaries or []), step)
    if schedule.name == "inverse":
        assert schedule.gamma is not None
        assert schedule.power is not None
        return math.pow(1 + schedule.gamma * step, -schedule.power)
    assert schedule.total_steps is not None
    done = min(step, schedule.total_steps) / schedule.total_steps
    if schedule.name == "cosine":
        return (1 + math.cos(math.pi * done)) / 2
    assert schedule.power is not None
    return math.pow(1 - done, schedule.power)

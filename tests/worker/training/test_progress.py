"""Patience and the loss scale."""

from math import inf, nan

import pytest

from tests.support.datasets import facts_of, resolved
from towerwatch_worker.training.progress import Progress


def stopping_epoch(losses, patience, progress=None, every=1, **checkpoints):
    spec = resolved(facts_of(), early_stopping={"patience": patience}, checkpoints=checkpoints)
    progress = progress or Progress()
    for loss in losses:
        epoch = max(progress.history, default=0) + every
        progress.history[epoch] = {"val/loss": loss, "val/accuracy": 1 - loss}
        if progress.out_of_patience(spec):
            return epoch
    return None


@pytest.mark.parametrize(
    ("losses", "patience", "epoch"),
    [
        ([0.3, 0.2, 0.1], 1, None),
        ([0.3, 0.4], 1, 2),
        ([0.3, 0.5, 0.4, 0.1], 2, 3),
        ([0.3, 0.4, 0.2, 0.4, 0.4], 2, 5),
        ([0.3, 0.3, 0.3], 2, 3),
        ([0.3, nan, -inf], 2, 3),
        ([nan, 0.3, 0.4], 2, None),
    ],
)
@pytest.mark.parametrize("metric", ["val/loss", "val/accuracy"])
def test_patience_counts_epochs_since_the_best(losses, patience, epoch, metric):
    assert stopping_epoch(losses, patience, metric=metric) == epoch


def test_patience_counts_the_epochs_between_validations_too():
    assert stopping_epoch([0.3, 0.4, 0.4, 0.4], patience=6, every=5) == 15


def test_the_mode_can_turn_a_metric_round():
    assert stopping_epoch([0.1, 0.2, 0.3, 0.2], 1, mode="max") == 4


def test_a_stop_holds_for_its_own_run_and_a_fork_gets_its_patience_back():
    spec = resolved(facts_of())
    progress = Progress(history={1: {"val/loss": 0.1}, 2: {"val/loss": 0.2}}, stopped_run="parent")
    progress.adapt("parent", spec)
    assert progress.stopped_run == "parent"
    progress.adapt("fork", spec)
    assert progress.stopped_run is None
    assert stopping_epoch([0.3, 0.3, 0.3], 2, progress) == 4


def test_a_fork_takes_up_or_drops_the_scale_with_its_precision():
    progress = Progress()
    progress.adapt("fork", resolved(facts_of(), precision="mixed_float16"))
    assert progress.loss_scale.value == 2**15
    progress.adapt("fork", resolved(facts_of(), precision="float32"))
    assert progress.loss_scale is None

"""A run that goes on from a checkpoint ends as if nothing had happened. A fork may differ."""

import numpy as np
import pytest

from tests.support.datasets import noisy_patterns, resumed, store, train_job
from tests.worker.training.runs import (
    checkpoints,
    last_checkpoint,
    read_state,
    run_with_spy,
    series,
    steps,
    succeed,
    weights,
)
from towerwatch_worker.child.context import Devices

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("resume")]

TRAIN, EPOCH = 97, 13
LAST = 3 * EPOCH
SPEC = {
    "model": {"width": 8, "dropout": 0.3},
    "input": {"augment": "standard"},
    "optimizer": {"name": "adam", "learning_rate": 0.01},
    "towers": 2,
    "batch_size": 8,
    "epochs": 8,
    "validation": {"batch_size": 6},
    "watch": {"every_steps": 4, "histogram_every_steps": 8},
    "checkpoints": {"every_steps": 7, "keep_every_steps": 17},
    "early_stopping": {"patience": 2},
}


@pytest.fixture(scope="module")
def dataset(bench):
    pixels, labels = noisy_patterns(TRAIN + 20, classes=6)
    # With wrong validation labels the first epoch stays the best, so patience ends at the third.
    labels[TRAIN:] = (labels[TRAIN:] + 1) % 6
    return store(bench, pixels, labels, TRAIN)


@pytest.fixture(scope="module")
def job(dataset):
    return train_job(dataset, **SPEC)


@pytest.fixture(scope="module")
def unbroken(bench, job):
    return succeed(bench, job)


def record_after(child, step):
    """All that must repeat exactly. Of what is timed, only the steps can."""
    timed = ("train/examples_per_second", "system/input_wait")
    points = {
        name: [(at, None if name in timed else value) for at, value in points if at > step]
        for name, points in series(child).items()
    }
    kinds = ("log_point", "histograms", "examples", "checkup")
    others = [report for report in child.reports() if report.kind in kinds and report.step > step]
    return points, others, [saved for at, saved in checkpoints(child).items() if at > step]


def test_reports_come_on_their_cadences(unbroken):
    assert steps(unbroken, "train/loss") == list(range(1, LAST + 1))
    assert steps(unbroken, "train/accuracy") == [10, 13, 20, 26, 30, 39]
    assert steps(unbroken, "train/examples_per_second") == [10, 13, 20, 26, 30, 39]
    assert [point.step for point in unbroken.reports("log_point")] == [*range(4, LAST, 4), LAST]
    saved = [
        (c.position.step, c.epoch, c.position.epoch, c.position.offset, c.scores is not None)
        for c in unbroken.reports("checkpoint")
    ]
    assert saved == [
        (0, 0, 1, 0, False),
        (7, 1, 1, 56, False),
        (13, 1, 2, 0, True),
        (14, 2, 2, 8, False),
        (17, 2, 2, 32, False),
        (21, 2, 2, 64, False),
        (26, 2, 3, 0, True),
        (28, 3, 3, 16, False),
        (34, 3, 3, 64, False),
        (35, 3, 3, 72, False),
        (39, 3, 4, 0, True),
    ]


def test_a_checkpoint_follows_all_other_reports_of_its_step(unbroken):
    started, sample, *reports, _ = unbroken.reports()
    assert (started.kind, sample.kind, reports[0].kind) == ("started", "file", "checkpoint")
    sealed = -1
    for report in reports:
        if report.kind == "checkpoint":
            sealed = report.position.step
        elif report.kind == "metrics":
            assert min(min(points.steps) for points in report.series) > sealed
        else:
            assert report.step > sealed


def test_the_log_holds_the_set_up_and_the_epochs_and_no_noise(unbroken):
    first_words = [line.split()[0] for line in unbroken.log.splitlines()]
    assert first_words == ["Training", "2", "Epoch", "Epoch", "Epoch", "Stopping"], unbroken.log


@pytest.mark.slow
@pytest.mark.parametrize("step", [0, 7, 13, 17, 26, 28, 34])
def test_a_resumed_run_repeats_every_bit(bench, job, unbroken, step):
    child = succeed(bench, resumed(job, unbroken, checkpoints(unbroken)[step]))
    assert record_after(child, -1) == record_after(unbroken, step)


@pytest.mark.slow
def test_a_run_that_is_stopped_twice_ends_with_the_same_bits(bench, dataset, job, unbroken):
    no_cadence = train_job(dataset, **SPEC | {"checkpoints": {}})
    first = run_with_spy(bench, no_cadence, "sigterm_in_step_7")
    assert first.outcome.outcome == "interrupted", first.log
    assert list(checkpoints(first)) == [0, 7]
    assert series(first)["train/loss"] == series(unbroken)["train/loss"][:7]

    again = resumed(no_cadence, first, last_checkpoint(first))
    second = run_with_spy(bench, again, "sigterm_in_second_validation")
    assert second.outcome.outcome == "interrupted", second.log
    assert (second.folder.path / "validation-batches").read_text() == "0123" + "01"
    assert list(checkpoints(second)) == [EPOCH, 2 * EPOCH - 1], "the step before, left unscored"
    assert checkpoints(second)[EPOCH] == checkpoints(unbroken)[EPOCH]
    assert steps(second, "val/loss") == [EPOCH]

    third = succeed(bench, resumed(job, second, last_checkpoint(second)), Devices(threads=1))
    assert record_after(third, -1) == record_after(unbroken, 2 * EPOCH - 1)
    assert third.reports("started") == unbroken.reports("started"), "it kept the thread counts"


def test_a_resume_from_the_final_checkpoint_only_succeeds(bench, job, unbroken):
    child = succeed(bench, resumed(job, unbroken, last_checkpoint(unbroken)))
    assert [report.kind for report in child.reports()] == ["started", "file", "outcome"]


@pytest.mark.slow
def test_watching_and_saving_at_every_step_change_no_bit(bench, dataset, unbroken):
    changes = {"watch": {"every_steps": 1}, "checkpoints": {"every_seconds": 1e-9}}
    child = succeed(bench, train_job(dataset, **SPEC | changes))
    assert len(child.reports("log_point")) == LAST
    assert list(checkpoints(child)) == list(range(LAST + 1))
    assert last_checkpoint(child).state == last_checkpoint(unbroken).state


@pytest.mark.slow
def test_validating_less_often_changes_no_weight_and_resumes_between(bench, dataset, unbroken):
    changes = {"validation": {"every_epochs": 2}, "checkpoints": {"every_steps": EPOCH}}
    job = train_job(dataset, **SPEC | changes)
    child = succeed(bench, job)
    assert steps(child, "val/loss") == [2 * EPOCH, 4 * EPOCH]
    for path, array in weights(child, checkpoints(child)[LAST]).items():
        np.testing.assert_array_equal(array, weights(unbroken, last_checkpoint(unbroken))[path])
    again = succeed(bench, resumed(job, child, checkpoints(child)[LAST]))
    assert record_after(again, -1) == record_after(child, LAST)


@pytest.mark.slow
def test_a_fork_of_a_run_that_stopped_early_trains_on_with_its_changes(bench, dataset, unbroken):
    parent = last_checkpoint(unbroken)
    changes = {"batch_size": 20, "towers": 1, "checkpoints": {}}
    fork = train_job(dataset, run="b" * 32, start=parent.position, **SPEC | changes)
    child = succeed(bench, resumed(fork, unbroken, parent))
    assert steps(child, "val/loss") == [LAST + 5, LAST + 10], "its patience starts afresh"
    assert read_state(child, last_checkpoint(child))[0]["optimizer/updates"] == LAST + 10
    assert child.reports("started")[0].inexact_reasons == [
        "The number of towers changed from 2 to 1."
    ]


@pytest.mark.slow
def test_a_fork_in_mid_epoch_can_change_the_batch_and_turn_momentum_on(bench, dataset):
    plain = {"name": "sgd", "momentum": 0}
    job = train_job(
        dataset, optimizer=plain, batch_size=8, max_steps=5, checkpoints={"every_steps": 4}
    )
    parent = succeed(bench, job)
    assert last_checkpoint(parent).position.model_dump() == {"step": 5, "epoch": 2, "offset": 0}

    start = checkpoints(parent)[4]
    changes = {"optimizer": plain | {"momentum": 0.9}, "batch_size": 70, "epochs": 1}
    fork = train_job(dataset, run="b" * 32, start=start.position, **changes)
    child = succeed(bench, resumed(fork, parent, start))
    assert steps(child, "train/loss") == steps(child, "val/loss") == [5], "65 examples were left"
    arrays, _ = read_state(child, last_checkpoint(child))
    moved = arrays["model/head/logits/kernel"] - weights(parent, start)["head/logits/kernel"]
    assert moved.any()
    np.testing.assert_allclose(arrays["optimizer/momentum/head/logits/kernel"], moved, atol=1e-7)

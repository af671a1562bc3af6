"""A run's length, and its learning rate at each step."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.datasets import facts_of, resolved
from towerwatch.spec.timeline import Position, first_position, last_step, learning_rate

FACTS = facts_of(train=35)


def rates(steps, base=1.0, **schedule):
    """In epochs of 4 steps."""
    optimizer = {"learning_rate": base}
    spec = resolved(FACTS, batch_size=10, epochs=3, optimizer=optimizer, schedule=schedule)
    positions = [Position(step=n, epoch=n // 4 + 1, offset=n % 4 * 10) for n in steps]
    return pytest.approx([learning_rate(spec, at) for at in positions], rel=1e-5)


def test_poly_gives_the_rate_of_the_reference_recipe():
    reference = {"base": 3e-4, "name": "poly", "total_steps": 300_000}
    assert rates([0, 150_000, 300_000, 300_001], **reference) == [3e-4, 1.60766e-4, 0, 0]
    assert rates([6], name="poly", power=2) == [0.25]


def test_cosine_spans_the_run_unless_told_otherwise():
    assert rates([0, 4, 6, 8, 12]) == [1, 0.75, 0.5, 0.25, 0]
    assert rates([3, 6, 9], total_steps=6) == [0.5, 0, 0]


def test_inverse_is_caffes():
    assert rates([0, 10_000], name="inverse") == [1, 2**-0.75]
    assert rates([6], name="inverse", gamma=0.5, power=2) == [1 / 16]


def test_a_start_step_moves_the_end_and_the_schedule_goes_on_from_it():
    spec = resolved(FACTS, batch_size=10, epochs=3, init={"upload": "a", "start_step": 12})
    assert (last_step(spec, 35), spec.schedule.total_steps) == (24, 24)
    assert learning_rate(spec, first_position(spec)) == pytest.approx(2e-4 / 2)


def test_a_rate_per_epoch_counts_accumulated_steps():
    optimizer = {"learning_rate": 1, "accumulate_steps": 2}
    spec = resolved(FACTS, batch_size=10, epochs=2, optimizer=optimizer, schedule={"per": "epoch"})
    assert learning_rate(spec, Position(step=3, epoch=2, offset=20)) == pytest.approx(0.5)


def test_constant_stays():
    assert rates([0, 11], base=0.3, name="constant") == [0.3, 0.3]


def test_step_falls_at_each_third_or_period_or_boundary():
    assert rates([3, 4, 7, 8, 11], name="step") == [1, 0.1, 0.1, 0.01, 0.01]
    assert rates([4, 5, 10], name="step", every_steps=5, factor=0.5) == [1, 0.5, 0.25]
    assert rates([1, 2, 8, 9], name="step", boundaries=[9, 2]) == [1, 0.1, 0.1, 0.01]


def test_a_rate_per_epoch_is_that_of_the_epochs_first_step():
    assert rates(range(12), per="epoch") == [1] * 4 + [0.75] * 4 + [0.25] * 4


def test_a_slow_start_does_not_shift_the_schedule():
    assert rates([0, 3, 4, 6], slow_start_steps=4) == [0.1, 0.1, 0.75, 0.5]
    assert rates([0], slow_start_steps=1, slow_start_learning_rate=0.02) == [0.02]


def test_a_forks_schedule_spans_the_steps_behind_it_and_those_to_come():
    start = Position(step=6, epoch=2, offset=20)
    assert resolved(FACTS, start=start, batch_size=5, epochs=3).schedule.total_steps == 6 + 3 + 7


def test_max_steps_is_the_length_whatever_the_data():
    spec = resolved(FACTS, max_steps=1000)
    assert (spec.epochs, last_step(spec, 35), spec.schedule.total_steps) == (None, 1000, 1000)


@settings(deadline=None)
@given(
    batch=st.integers(1, 35),
    accumulate=st.integers(1, 4),
    epochs=st.integers(1, 4),
    start=st.builds(
        Position, step=st.integers(0, 99), epoch=st.integers(1, 5), offset=st.integers(0, 34)
    ),
    batch_norm=st.sampled_from(["synchronized", "per_tower"]),
)
def test_the_last_step_is_where_counting_batches_ends(batch, accumulate, epochs, start, batch_norm):
    smallest = batch if batch_norm == "per_tower" else 1
    step, offset = start.step, start.offset
    for _ in range(start.epoch, epochs + 1):
        while 35 - offset >= smallest:
            step, offset = step + 1, offset + batch * accumulate
        offset = 0
    fields = {"batch_size": batch, "epochs": epochs, "batch_norm": batch_norm}
    spec = resolved(FACTS, start=start, optimizer={"accumulate_steps": accumulate}, **fields)
    assert last_step(spec, 35, start) == step

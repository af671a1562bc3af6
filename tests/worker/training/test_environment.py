"""An attempt matches what it can of the one before, and says what it cannot."""

from types import SimpleNamespace

import pytest

from towerwatch.wire.runs import Environment
from towerwatch_worker.child.context import Devices
from towerwatch_worker.training.environment import Settings, choose_settings, inexact_reasons

EARLIER = Environment(
    device="cpu",
    hardware="Xeon",
    tensorflow="2.22.0",
    keras="3.16.0",
    towers=2,
    intra_op_threads=7,
    inter_op_threads=3,
    onednn=False,
    deterministic=True,
)


@pytest.mark.parametrize(
    ("towers", "gpus", "expected"),
    [(2, 0, Settings(7, 3, False)), (4, 0, Settings(5, 4, True)), (2, 2, Settings(5, 2, True))],
    ids=["alike", "more towers", "now on GPUs"],
)
def test_settings_are_kept_where_that_keeps_the_bits(towers, gpus, expected):
    job = SimpleNamespace(
        spec=SimpleNamespace(towers=towers), resume=SimpleNamespace(environment=EARLIER)
    )
    assert choose_settings(job, Devices(gpus=gpus, threads=5)) == expected


@pytest.mark.parametrize(
    "change",
    [{"device": "gpu"}, {"hardware": "EPYC"}, {"tensorflow": "2.22.1"}, {"keras": "3.17.0"}],
    ids=str,
)
def test_a_difference_is_given_with_both_values(change):
    ((field, value),) = change.items()
    (reason,) = inexact_reasons(EARLIER, EARLIER.model_copy(update=change))
    assert f"from {getattr(EARLIER, field)} to {value}." in reason


def test_the_same_environment_is_exact_only_if_it_is_deterministic():
    assert inexact_reasons(EARLIER, EARLIER) == []
    loose = EARLIER.model_copy(update={"deterministic": False})
    (reason,) = inexact_reasons(loose, loose)
    assert "`deterministic` is off" in reason

"""An attempt matches what it can of the one before, and says what it cannot."""

from types import SimpleNamespace

import pytest

from towerwatch.wire.protocol import Peer
from towerwatch.wire.runs import Environment
from towerwatch_worker.child.context import Devices, Place
from towerwatch_worker.training.environment import Settings, choose_settings, inexact_reasons

EARLIER = Environment(
    device="cpu",
    hardware="Xeon",
    tensorflow="2.22.0",
    keras="3.16.0",
    towers=2,
    machines=1,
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
        spec=SimpleNamespace(towers=towers, machines=1), resume=SimpleNamespace(environment=EARLIER)
    )
    assert choose_settings(job, Devices(gpus=gpus, threads=5), Place()) == expected


def test_all_machines_compute_with_the_threads_of_the_smallest():
    peers = tuple(Peer(name="m", host="m", port=1, threads=threads) for threads in (8, 3))
    job = SimpleNamespace(
        spec=SimpleNamespace(towers=2, machines=2), resume=SimpleNamespace(environment=EARLIER)
    )
    assert choose_settings(job, Devices(threads=8), Place(0, peers)) == Settings(3, 2, True)


@pytest.mark.parametrize(
    "change",
    [
        {"device": "gpu"},
        {"machines": 2},
        {"hardware": "EPYC"},
        {"tensorflow": "2.22.1"},
        {"keras": "3.17.0"},
    ],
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

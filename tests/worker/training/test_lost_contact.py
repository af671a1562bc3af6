"""Which of TensorFlow's errors say that another machine has gone."""

import pytest

from towerwatch_worker.training.failures import is_lost_contact

STACK = 'Detected at node x:\n  File "/home/grpc/model.py", line 1, in call\n'


@pytest.mark.parametrize(
    ("kind", "message", "lost"),
    [
        ("UnavailableError", "Socket closed", True),
        ("InternalError", f"{STACK}Collective ops is aborted by: Socket closed", True),
        ("ResourceExhaustedError", "Collective ops is aborted by: OOM when allocating", False),
        ("InvalidArgumentError", f"{STACK}Incompatible shapes", False),
    ],
)
def test_a_machines_own_error_is_not_blamed_on_another(kind, message, lost):
    assert is_lost_contact(kind, message) == lost

"""Two supervisors on one run: how they find each other, and what they do when one is gone."""

import socket

import pytest

from tests.support.cluster import is_running
from tests.support.waiting import wait_for
from towerwatch_worker.supervisor.peers import PeerAddress, reserved_port


def start_pair(rig, *flags):
    flags = ("--peer-address", "127.0.0.1", *flags)
    workers = {name: rig.start_worker(*flags, name=name) for name in ("ann", "bob")}
    return workers, rig.queue(machines=2, batch_size=2)


@pytest.mark.heavy
def test_both_start_again_from_the_checkpoint_when_the_partner_dies(rig):
    workers, run = start_pair(rig)
    attempt = rig.trains(run, past_step=10)["attempts"][0]
    partner = attempt["partners"][0]["worker"]
    first_child = workers[attempt["worker"]].child()
    workers[partner].child().kill()

    ended, next_one = rig.trains(run, attempt=2)["attempts"]
    assert not is_running(first_child)
    assert ended["outcome"] == "crashed"
    assert ended["reason"].startswith(f"On {partner}: The job's process died of signal SIGKILL")
    assert next_one["start_step"] >= 10

    rig.api.write(f"{run}/cancel")
    rig.reaches(run, "cancelled")
    wait_for(lambda: not any(one.children() for one in workers.values()), "both children to end")


@pytest.mark.slow
def test_a_port_that_cannot_be_reached_is_named(rig):
    _, run = start_pair(rig, "--peer-seconds", 1)  # The scripted job opens none.
    reason = rig.reaches(run, "failed")["state_reason"]
    assert " at 127.0.0.1:" in reason
    assert "Check its `--peer-address`, and any firewall." in reason


def test_a_reserved_port_is_for_its_job_alone():
    with reserved_port(21471) as one, reserved_port(21471) as other:
        assert one != other
        socket.create_server(("127.0.0.1", one)).close()


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("gpu-1.lab", "gpu-1.lab:8471"),
        (" 10.0.0.5:9000 ", "10.0.0.5:9000"),
        ("fd00::5", "[fd00::5]:8471"),
        ("[fd00::5]:9000", "[fd00::5]:9000"),
    ],
)
def test_an_address_is_read_as_people_write_it(text, address):
    assert str(PeerAddress.parse(text)) == address


@pytest.mark.parametrize(
    "text", ["0.0.0.0", "::", "http://a", "a:0", "a:65500", "a:b", "a b", ":1"]
)
def test_what_no_one_could_connect_to_is_refused(text):
    with pytest.raises(ValueError, match="takes"):
        PeerAddress.parse(text)

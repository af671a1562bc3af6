"""`towerwatch up`: the demo, coming back from a kill, and leaving nothing behind."""

import os
import signal
import socket
from contextlib import contextmanager

import pytest

from tests.support.cluster import TOWERWATCH, Service, environment, is_running
from tests.support.server import Api
from tests.support.waiting import wait_for
from towerwatch_cli.parts import FIRST_TOKEN, READY

pytestmark = pytest.mark.heavy


@contextmanager
def up(folder, *flags, **variables):
    folder.mkdir(exist_ok=True)
    command = [*TOWERWATCH, "up", "--home", folder / "home", "--port", 0, *flags]
    service = Service(command, folder / "up.log", environment(**variables), cwd=folder)
    try:
        yield service
    finally:
        service.end()


def part(service, name):
    def found():
        alive = filter(is_running, service.process.children())
        return [child for child in alive if child.cmdline()[-1:] == [name]]

    return wait_for(found, f"the {name}")[0]


def training(api):
    return [run for run in api.items("/runs", state="running") if run["step"] > 0]


def test_ctrl_c_checkpoints_the_demo_and_the_next_start_goes_on(tmp_path):
    with (
        up(tmp_path, "--demo", "--auth") as service,
        Api(service.says(READY), token=service.says(FIRST_TOKEN)) as api,
    ):
        token = service.says(FIRST_TOKEN)
        (run,) = wait_for(lambda: training(api), "a run to train", timeout=300)
        assert sum(api.read("/datasets/digits")["splits"].values()) == 1797
        names = api.column("/runs", "name")
        assert len(names) == 5
        everything = service.process.children(recursive=True)
        assert len(everything) == 3

        os.killpg(service.process.pid, signal.SIGINT)
        assert service.process.wait() == 0
        assert not any(map(is_running, everything))
        assert "Traceback" not in service.output

    with (
        up(tmp_path, "--demo", "--auth", "--cpu-slots", 0) as service,
        Api(service.says(READY), token=token) as api,
    ):
        service.says("The demo's")
        assert "tw_" not in service.output
        assert api.column("/runs", "name") == names
        assert api.column("/datasets", "version") == [1]
        stopped = api.read(f"/runs/{run['id']}")
        assert [attempt["outcome"] for attempt in stopped["attempts"]] == ["interrupted"]
        assert api.read(f"/runs/{run['id']}/checkpoints/latest")["step"] >= run["step"] - 1


def test_a_killed_part_is_started_again_and_none_outlives_up(tmp_path):
    with up(tmp_path) as service, Api(service.says(READY)) as api:
        for name in ("server", "worker"):
            (first := part(service, name)).kill()
            service.says(f"The {name} died of signal 9")
            assert part(service, name) != first
        wait_for(lambda: _answers(api), "the server, on the same port")
        wait_for(lambda: api.column("/workers", "online") == [True], "the worker")

        with up(tmp_path / "second", "--home", tmp_path / "home") as second:
            assert second.process.wait() == 1
            assert second.output.startswith("Another worker is using")

        parts = service.process.children()
        service.kill()
        wait_for(lambda: not any(map(is_running, parts)), "the parts to end")


def _answers(api):
    with socket.socket() as probe:
        return probe.connect_ex((api.base_url.host, api.base_url.port)) == 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--database", "mysql://db"], "URL must be"), (["--gpus", "99"], "--gpus names GPU")],
)
@pytest.mark.slow
def test_a_part_that_cannot_start_ends_it_with_the_cause(tmp_path, flags, message):
    with up(tmp_path, *flags) as service:
        assert service.process.wait() == 1
        assert message in service.output
        assert "Traceback" not in service.output

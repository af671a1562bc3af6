"""docker-compose.yml: its very commands as local processes, and what it promises of containers."""

import os
import re
import stat
from urllib.parse import urlsplit

import pytest

from tests.support.compose import DOCKERFILE, Stack, mounts, networks, services
from tests.support.records import RESUMABLE, patterns_archive, record_of
from tests.support.server import Api
from towerwatch_cli.parts import FIRST_TOKEN

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def declared():
    return services("gpu")


def seconds(duration):
    units = {"m": 60, "s": 1}
    return sum(int(count) * units[unit] for count, unit in re.findall(r"(\d+)(\D+)", duration))


def test_one_command_gives_a_server_on_postgres_with_a_worker(tmp_path, declared):
    with Stack(tmp_path) as stack:
        stack.up("worker")
        assert list(stack.running) == ["password", "postgres", "server", "worker"]
        assert stack.api.column("/workers", "name") == ["cpu"]
        assert stack.add_dataset("patterns", patterns_archive(60))["state"] == "ready"
        assert [path.name for path in stack.volume("server").glob("*.db")] == []

        called = urlsplit(declared["worker"]["environment"]["TOWERWATCH_SERVER"]).netloc
        for host, status in ((called, 200), ("elsewhere:8470", 403)):
            assert stack.api.get("/runs", headers={"Host": host}).status_code == status
        token = stack.volume("worker-token") / "token"
        for secret, status in ((None, 401), (token.read_text().strip(), 403)):
            with Api(stack.url, token=secret) as api:
                api.read("/runs", status)
        # PostgreSQL's container has another user.
        password = stack.volume("database-password") / "password"
        assert [path.stat().st_mode & stat.S_IROTH for path in (password, token)] == [4, 0]

        stack.running["server"].kill()
        assert not stack.is_healthy("server")
        stack.running["worker"].says("Cannot reach")
        os.utime(stack.volume("worker") / "worker/healthy", (0, 0))
        assert not stack.is_healthy("worker")


def test_only_the_server_is_published_and_only_on_loopback(declared):
    ports = {name: service["ports"] for name, service in declared.items() if "ports" in service}
    assert list(ports) == ["server"]
    (port,) = ports["server"]
    assert (port["host_ip"] if isinstance(port, dict) else port.split(":")[0]) == "127.0.0.1"


@pytest.mark.parametrize("name", ["worker", "worker-gpu"])
def test_a_worker_has_time_to_stop_and_no_way_to_the_servers_data(declared, name):
    worker = declared[name]
    stop_seconds = int(worker["environment"]["TOWERWATCH_STOP_SECONDS"])
    assert seconds(worker["stop_grace_period"]) >= 2 * stop_seconds
    assert not networks(worker) & networks(declared["postgres"])
    assert set(mounts(worker).values()) == {name, "worker-token"}


def test_no_image_runs_as_root_and_each_owns_its_volumes(declared):
    assert declared["postgres"]["user"] == "postgres"
    uid = re.search(r"useradd --uid ([1-9]\d*)", DOCKERFILE)[1]
    owned = re.search(r"install -d -o towerwatch -g towerwatch (.*)", DOCKERFILE)[1].split()
    for service in (service for service in declared.values() if "build" in service):
        stage = DOCKERFILE.partition(f" AS {service['build']['target']}\n")[2].split("\nFROM ")[0]
        assert re.findall(r"^USER (.*)", stage, re.MULTILINE) == [uid]
        assert set(mounts(service)) <= set(owned)


@pytest.mark.slow
def test_the_gpu_worker_needs_its_profile_and_a_run_outlasts_down_and_up(tmp_path, unbroken):
    assert "worker-gpu" not in services()
    with Stack(tmp_path, "gpu") as stack:
        stack.up("worker-gpu")
        assert stack.api.column("/workers", "name") == ["gpu"]
        stack.add_dataset("patterns", patterns_archive())
        run = stack.submit(RESUMABLE)
        stack.trains(run)
        stack.down()
        stack.up("worker-gpu")
        assert FIRST_TOKEN not in stack.running["server"].output
        attempts = stack.reaches(run, "succeeded")["attempts"]
        assert [attempt["outcome"] for attempt in attempts] == ["interrupted", "succeeded"]
        assert record_of(stack.api, run) == unbroken


@pytest.mark.slow
def test_the_servers_container_makes_tokens_and_moves_to_new_volumes_by_a_backup(tmp_path):
    def in_server(stack, *arguments):
        done = stack.execute("server", "towerwatch", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    with Stack(tmp_path / "old") as old:
        old.up("worker")
        old.add_dataset("patterns", patterns_archive(60))
        token = in_server(old, "token", "create", "ada", "--role", "admin", "--local")
        in_server(old, "backup", tmp_path / "backup")
    with Stack(tmp_path / "new") as new:
        new.up("postgres")
        in_server(new, "restore", tmp_path / "backup")
        new.sign_in(token)
        new.up("worker")
        assert new.api.column("/datasets", "name") == ["patterns"]
        for secret in ("database-password/password", "worker-token/token"):
            assert (old.folder / secret).read_text() != (new.folder / secret).read_text()

        (new.volume("database-password") / "pgpass").write_text("*:*:*:*:wrong\n")
        refused = new.execute("server", "towerwatch", "token", "list", "--local")
        assert "password authentication failed" in refused.stderr

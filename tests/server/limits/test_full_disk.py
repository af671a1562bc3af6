"""On a full disk the server reads, refuses what it cannot store, deletes, and recovers."""

import errno
import subprocess
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

import tests.support
from tests.support.cluster import TOWERWATCH, Service, environment
from tests.support.fake_worker import FakeWorker
from tests.support.server import checked, running_server
from tests.support.waiting import wait_for
from towerwatch.wire.limits import Limits
from towerwatch_server import disk, duties

pytestmark = pytest.mark.heavy

MEBIBYTE = 1 << 20
SIZE = 48 * MEBIBYTE


class Mounted:
    def __init__(self, folder):
        self.folder = folder

    def fill(self):
        with suppress(OSError), (self.folder / "other").open("ab", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))


class Pretended:
    """Where mounting is not allowed. Only the count of free bytes is made up."""

    def __init__(self, folder):
        self.folder = folder

    def fill(self):
        with (self.folder / "other").open("ab") as file:
            file.truncate(file.tell() + self.free_bytes(self.folder))

    def free_bytes(self, _):
        sizes = {}
        for path in (*self.folder.rglob("*"), *Path("/proc/self/fd").iterdir()):
            with suppress(OSError):
                if path.resolve().is_relative_to(self.folder):
                    sizes[path.stat().st_ino] = path.stat().st_size
        return max(0, SIZE - sum(sizes.values()))


@pytest.fixture(params=["mounted if allowed", pytest.param("pretended", marks=pytest.mark.slow)])
def small(request, tmp_path, monkeypatch):
    mount = ["mount", "-t", "tmpfs", "-o", f"size={SIZE}", "tmpfs", tmp_path]
    if request.param == "pretended" or subprocess.run(mount, check=False).returncode:
        monkeypatch.setattr(disk, "free_bytes", (pretended := Pretended(tmp_path)).free_bytes)
        yield pretended
    else:
        yield Mounted(tmp_path)
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def serving(small):
    limits = Limits(reserve_bytes=8 * MEBIBYTE)
    return running_server(small.folder / "home", with_duties=False, auth=True, limits=limits)


def test_deleting_a_run_makes_room_on_a_disk_that_something_else_has_filled(small):
    with serving(small) as server:
        worker_token = server.token("worker")
        api, worker = server.api, FakeWorker(server.url, token=worker_token)
        kept, large = ("/runs/" + api.write("/runs", {})["id"] for _ in range(2))
        api.log(kept, "loss", [1.0])
        checked(api.put(f"{kept}/files/a", content=b"kept"))
        checked(api.put(f"{large}/files/a", content=bytes(16 * MEBIBYTE)))
        worker.add_dataset(api)
        api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 1}})
        attempt, token = worker.claim(), server.token("viewer")
        api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 1}})
        small.fill()

        batch = {"batch_id": "b", "series": [{"name": "loss", "steps": [2], "values": [2]}]}
        for path, body in ((f"{kept}/metrics", batch), ("/runs", {}), ("/uploads", "a file")):
            assert "disk is full" in api.write(path, body, 507)["detail"]
        query = {"runs": [kept[6:]], "names": ["loss"]}
        assert api.write("/series/query", query)["items"][0]["values"] == [1]
        assert api.get(f"{kept}/files/a").content == b"kept"
        api.write("/session", {"token": token})
        attempt.heartbeat()
        spare = FakeWorker(server.url, "spare", token=worker_token)
        assert spare.claim() is None
        assert "spare" in api.column("/workers", "name")

        api.write(large, method="DELETE", params={"purge": True})
        for _ in range(2):
            duties.full_disk_pass(server.backend)
            server.skip(11)
        assert api.write(f"{kept}/metrics", batch)["stored"] == 1
        assert api.read(f"{kept}/series", name="loss")["values"] == [1, 2]
        assert spare.claim() is not None


def unsupported(*_):
    raise OSError(errno.EOPNOTSUPP, "Operation not supported")


@pytest.mark.parametrize(
    ("name", "stand_in"),
    [
        ("os.posix_fallocate", unsupported),
        ("shutil.disk_usage", lambda _: SimpleNamespace(total=0, free=0)),
    ],
)
def test_a_file_system_that_can_do_less_is_not_taken_for_full(
    tmp_path, monkeypatch, name, stand_in
):
    monkeypatch.setattr(name, stand_in)
    with closing(disk.Disk(tmp_path, Limits(reserve_bytes=8 * MEBIBYTE))) as watched:
        assert not watched.is_full()


@pytest.mark.slow
def test_a_real_worker_waits_out_a_full_disk_and_loses_no_step(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("worker")
    limits = Limits(reserve_bytes=8 * MEBIBYTE)
    with running_server(small.folder / "home", limits=limits) as server:
        api, importer = server.api, FakeWorker(server.url)
        importer.add_dataset(api)
        importer.check_out()
        run = "/runs/" + api.write("/runs", {"spec": {"dataset": "shapes", "max_steps": 300}})["id"]
        command = [*TOWERWATCH, "worker", "--server", server.url, "--home", folder]
        stand_ins = str(Path(tests.support.__file__).with_name("stand_ins"))
        worker = Service(command, folder / "log", environment(PYTHONPATH=stand_ins))
        try:
            wait_for(lambda: api.read(run)["step"], "a first step")
            small.fill()
            worker.says("disk is full")
            wait_for(lambda: len(list(folder.glob("*/attempts/*/outbox/*"))) > 200, "a backlog")
            (small.folder / "other").unlink()
            wait_for(lambda: api.read(run)["state"] == "succeeded", "the run to succeed")
        finally:
            worker.end()
        assert api.read(f"{run}/series", name="train/loss")["steps"] == list(range(1, 301))
        assert (len(api.read(run)["attempts"]), worker.output.count("disk is full")) == (1, 1)


def test_a_file_that_does_not_fit_is_refused_and_stops_no_other_write(small):
    with serving(small) as server:
        for content in (bytes(SIZE), (bytes(MEBIBYTE) for _ in range(48))):
            assert "no room" in checked(server.api.post("/uploads", content=content), 507)["detail"]
            assert server.stored_files() == []
            checked(server.api.post("/runs", json={}), 201)


def test_what_was_acknowledged_as_the_database_filled_the_disk_is_there_after_a_restart(small):
    with serving(small) as server:
        stored = []
        # Each is more than the margin, so on a real disk the last fails inside SQLite.
        while (reply := server.api.post("/runs", json={"notes": "n" * 6 * MEBIBYTE})).is_success:
            stored.append(reply.json()["id"])
        assert "disk is full" in checked(reply, 507)["detail"]
        assert sorted(server.api.column("/runs", "id")) == sorted(stored) != []
        small.fill()
    with running_server(small.folder / "home", with_duties=False) as server:
        assert sorted(server.api.column("/runs", "id")) == sorted(stored)

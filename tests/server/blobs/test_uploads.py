"""Uploads stream to disk, and whatever is abandoned is reclaimed."""

import errno
import hashlib
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.server import checked, running_server
from tests.support.waiting import wait_for
from towerwatch.wire.limits import Limits
from towerwatch_server import disk
from towerwatch_server.blobs.folder import FolderWriter
from towerwatch_server.blobs.sweeper import sweep_blobs

MEGABYTE = b"x" * 2**20


def test_an_unused_upload_lasts_a_day_and_a_used_one_until_it_is_imported(server, api, worker):
    unused, used = (checked(api.post("/uploads", content=text)) for text in (b"unused", b"used"))
    api.write("/datasets", {"name": "shapes", "upload": used["id"]})
    server.clean()
    assert server.stored_files() == [b"unused", b"used"]
    server.skip(86400)
    server.clean()
    assert server.stored_files() == [b"used"]
    assert "expired" in api.refused("/datasets", {"name": "a", "upload": unused["id"]})["upload"]
    worker.claim().import_pictures()
    server.clean()
    assert b"used" not in server.stored_files()


def test_an_empty_body_and_a_form_are_refused_with_the_right_command(server, api):
    for options in ({"content": b""}, {"files": {"file": b"zip"}}):
        assert "--data-binary" in checked(api.post("/uploads", **options), 422)["detail"]
    server.clean()
    assert server.stored_files() == []


def test_a_large_file_goes_up_and_down_in_constant_memory(api, worker):
    tracemalloc.start()
    try:
        upload = checked(api.post("/uploads", content=(MEGABYTE for _ in range(65))))
        api.write("/datasets", {"name": "large", "upload": upload["id"]})
        attempt, digest = worker.claim(), hashlib.sha256()
        path = f"/attempts/{attempt.id}/blobs/{upload['sha256']}"
        with worker.http.stream("GET", path, headers=attempt.headers) as reply:
            for block in reply.iter_bytes():
                digest.update(block)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (upload["size"], upload["sha256"]) == (65 * 2**20, digest.hexdigest())
    assert peak < 16 * 2**20


def test_a_dropped_connection_leaves_no_half_file(server, api):
    def dropping():
        yield MEGABYTE * 2
        wait_for(lambda: any(server.stored_files()), "the first part to be written")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.post("/uploads", content=dropping())
    wait_for(lambda: not any((server.backend.settings.home / "blobs").glob("*/*")), "its removal")


def test_a_stalled_upload_is_reclaimed_and_cannot_spoil_a_later_one(server, api):
    def upload(text, go_on):
        def stalling():
            yield text + MEGABYTE
            go_on.wait()

        return api.post("/uploads", content=stalling())

    wake_first, wake_second = threading.Event(), threading.Event()
    with ThreadPoolExecutor(2) as pool:
        try:
            first = pool.submit(upload, b"first", wake_first)
            wait_for(lambda: any(server.stored_files()), "the first upload to begin")
            server.clean()
            assert server.stored_files() == []
            second = pool.submit(upload, b"second", wake_second)
            wait_for(lambda: any(server.stored_files()), "the second upload to begin")
            wake_first.set()
            assert "Send it again" in checked(first.result(), 503)["detail"]
        finally:
            wake_first.set(), wake_second.set()
    assert checked(second.result())["sha256"] == hashlib.sha256(b"second" + MEGABYTE).hexdigest()


def test_a_sweep_that_another_overtakes_spares_the_next_file(server, api, track):
    path, store = f"{track()}/files/a", server.backend.store
    checked(api.put(path, content=b"old"))
    checked(api.delete(path))

    def be_overtaken(_):
        del store.delete
        sweep_blobs(server.backend)
        checked(api.put(path, content=b"new"))

    store.delete = be_overtaken
    server.clean()
    assert (server.stored_files(), api.get(path).content) == ([b"new"], b"new")


def test_a_file_that_does_not_fit_the_disk_is_refused(server, api, monkeypatch):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(FolderWriter, "write", no_space)
    assert "disk is full" in checked(api.post("/uploads", content=b"zip"), 507)["detail"]
    assert server.stored_files() == []
    assert api.read("/runs")["items"] == []


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="it needs a second file system")
def test_a_folder_on_another_disk_is_bounded_by_that_disk(tmp_path, monkeypatch):
    limits = Limits(reserve_bytes=16 << 20)
    with TemporaryDirectory(dir="/dev/shm") as folder:
        free = {tmp_path: 1 << 40, Path(folder): 1 << 30}
        monkeypatch.setattr(disk, "free_bytes", free.get)
        with running_server(tmp_path, blobs=f"file://{folder}", limits=limits) as server:
            checked(server.api.post("/uploads", content=bytes(11)), 201)
            free[Path(folder)] = limits.reserve_bytes // 2 + 10
            assert server.api.read("/uploads/room")["size"] == 10
            checked(server.api.post("/uploads", content=bytes(11)), 507)
            free[Path(folder)] = 0
            server.api.write("/runs", {}, 201)

"""A server whose files are in a bucket: its requests, its outages, and moving there and back."""

import io
import logging
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from tests.server.backups.reading import assert_whole
from tests.support.fake_examples import FakeLedger
from tests.support.fake_segmenter import add_volumes
from tests.support.migrated import migrated_home
from tests.support.s3 import KEY_ID
from tests.support.server import Api, checked, running_server
from tests.support.volumes import case_of, phantom
from tests.support.waiting import wait_for
from towerwatch_server import disk
from towerwatch_server.backend import open_backend
from towerwatch_server.backups.restoring import restore
from towerwatch_server.backups.taking import back_up
from towerwatch_server.blobs import outages, s3
from towerwatch_server.errors import BackupError, StartupError
from towerwatch_server.monitoring import readiness
from towerwatch_server.settings import ServerSettings


@pytest.fixture
def server(tmp_path, bucket):
    with running_server(
        migrated_home(tmp_path / "home"), with_duties=False, **bucket.settings
    ) as started:
        yield started


def blobs_in(bucket):
    return sorted(data for path, data in bucket.files().items() if path != "store.json")


def test_a_file_is_one_request_each_way_and_a_lost_one_is_named(server, api, track, bucket):
    path = f"{track()}/files/a"
    bucket.requests()
    checked(api.put(path, content=b"0123456789"))
    part = api.get(path, headers={"Range": "bytes=2-4"})
    assert (part.status_code, part.content) == (206, b"234")
    assert api.get(path, headers={"If-None-Match": part.headers["ETag"]}).status_code == 304
    put, get = bucket.requests()
    assert (put[:4], get[:4]) == ("PUT ", "GET ")
    assert not (server.backend.settings.home / "blobs").exists()
    bucket.s3.http.delete(put[4:])
    assert "is missing or has the wrong size" in api.read(path, 500)["detail"]


def test_a_dropped_request_aborts_its_multipart_upload(api, bucket):
    def dropping():
        yield bytes(s3.PART_BYTES + (2 << 20))
        wait_for(bucket.unfinished_uploads, "the upload to begin")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.post("/uploads", content=dropping(), headers={"Content-Length": str(10**8)})
    wait_for(lambda: not bucket.unfinished_uploads(), "the upload to be aborted")
    assert blobs_in(bucket) == []


def test_the_homes_disk_does_not_bound_a_file(server, api, monkeypatch):
    limits = server.backend.settings.limits
    assert not server.backend.disk.is_full()  # It takes its reserve.
    monkeypatch.setattr(disk, "free_bytes", lambda _: limits.reserve_bytes // 2 + 10)
    assert server.backend.disk.room() == 10
    assert api.read("/uploads/room")["size"] == 10_000 * s3.UNSIZED_PART_BYTES
    assert checked(api.post("/uploads", content=bytes(100)))["size"] == 100


@pytest.mark.parametrize("how", ["refuse", pytest.param("busy", marks=pytest.mark.slow)])
def test_an_outage_is_a_503_and_loses_nothing(server, api, track, bucket, caplog, monkeypatch, how):
    monkeypatch.setattr(readiness, "FRESH_SECONDS", 0)
    files = f"{track()}/files"
    for name in ("kept", "deleted"):
        checked(api.put(f"{files}/{name}", content=name))
    checked(api.delete(f"{files}/deleted"))
    with Api(server.url, "") as root:
        with bucket.failing(how), caplog.at_level(logging.INFO):
            for reply in (api.put(f"{files}/new", content=b"new"), api.get(f"{files}/kept")):
                assert "storage cannot be used" in checked(reply, 503)["detail"]
            assert root.read("/readyz", 503) == {"database": "ok", "storage": "failed"}
            server.clean()
        assert caplog.text.count("cannot be used: it answered") == 1
        assert KEY_ID not in caplog.text
        checked(api.put(f"{files}/new", content=b"new"))
        assert root.read("/readyz")["storage"] == "ok"
    server.clean()
    assert (blobs_in(bucket), api.get(f"{files}/kept").content) == ([b"kept", b"new"], b"kept")


def test_a_bucket_that_hangs_holds_up_no_heartbeat_and_no_report(api, submit, worker, bucket):
    run = submit()
    attempt = worker.claim().start()
    with ThreadPoolExecutor(45) as pool, bucket.failing("hang"):
        bucket.requests()
        # More than the threads that routes share.
        uploads = [pool.submit(api.post, "/uploads", content=b"zip") for _ in range(45)]
        wait_for(bucket.requests, "the uploads to reach the bucket")
        checked(attempt.request("POST", "/heartbeat", json={"system": {}}))
        assert api.read(run)["state"] == "running"
        assert not any(upload.done() for upload in uploads)
    assert {upload.result().status_code for upload in uploads} == {201}


def test_after_a_failure_one_reader_waits_and_the_rest_are_turned_away(
    api, track, bucket, monkeypatch
):
    monkeypatch.setattr(outages, "_TURN_SECONDS", 0.01)
    checked(api.put(path := f"{track()}/files/a", content=b"a"))
    with bucket.failing("refuse"):
        api.read(path, 503)
    with ThreadPoolExecutor(5) as pool, bucket.failing("hang"):
        waiting = {pool.submit(api.get, path) for _ in range(5)}
        while len(waiting) > 1:
            done, waiting = wait(waiting, return_when=FIRST_COMPLETED)
            assert {read.result().status_code for read in done} == {503}
    assert waiting.pop().result().content == b"a"


def test_thumbnails_histories_and_listings_take_one_request_a_file(api, submit, worker, bucket):
    run = submit()
    ledger = FakeLedger(attempt := worker.claim().start())
    for _ in range(3):
        ledger.classified("train", np.zeros((128, 3)))
        ledger.classified("validation", np.zeros((32, 3)))
        attempt.epoch(0.5)
    api.get("/datasets/shapes/examples/0/image").raise_for_status()
    for path, count in [
        ("/datasets/shapes/examples/1/image", 1),
        (f"{run}/examples/5", 3),
        (f"{run}/examples", 1),
    ]:
        bucket.requests()
        api.get(path).raise_for_status()
        assert len(bucket.requests()) == count, path
    assert [epoch["epoch"] for epoch in api.read(f"{run}/examples/5")["epochs"]] == [1, 2, 3]


def test_a_slice_through_many_blocks_takes_few_requests(api, worker, bucket):
    case = case_of(*phantom(1, (97, 97, 40)))
    add_volumes(api, worker, [case, case], train=1)
    path = "/datasets/scans/examples/0/image"
    api.get(path, params={"layer": "truth", "position": 0}).raise_for_status()
    bucket.requests()
    reply = api.get(path, params={"plane": "axial", "position": 20})
    assert len(bucket.requests()) == 1  # for 16 blocks
    low, high = case.ranges[0]
    shown = ((case.image()[:, :, 20, 0] - low) / (high - low)).clip(0, 1) * 255
    found = np.array(Image.open(io.BytesIO(reply.content)))
    np.testing.assert_allclose(found, np.rot90(shown)[:, ::-1], atol=1)


@pytest.mark.heavy
def test_backups_move_files_from_bucket_to_folder_to_bucket(tmp_path, server, api, track, bucket):
    checked(api.put(path := f"{track()}/files/a", content=b"model"))
    folder, other = tmp_path / "backup", bucket.s3.create_bucket()
    back_up(server.backend.settings, folder)
    restore(plain := ServerSettings(tmp_path / "plain"), folder)
    assert_whole(plain)
    back_up(plain, folder)
    moved = ServerSettings(tmp_path / "moved", **other.settings)
    with pytest.raises(BackupError, match="already stored files in s3://"):
        restore(replace(moved, **bucket.settings), folder)
    restore(moved, folder)
    with running_server(moved.home, **other.settings) as again:
        assert again.api.get(path).content == b"model"
    for wrong in (ServerSettings(moved.home), replace(moved, **bucket.settings)):
        with pytest.raises(StartupError, match=f"last in {other.url}"):
            open_backend(wrong).__enter__()


@pytest.mark.heavy
def test_a_folder_that_is_copied_into_a_bucket_serves_from_there(tmp_path, bucket):
    with running_server(tmp_path, with_duties=False) as first:
        path = f"/runs/{first.api.write('/runs', {})['id']}/files/a"
        checked(first.api.put(path, content=b"model"))
    for file in filter(lambda one: one.is_file(), (tmp_path / "blobs").rglob("*")):
        bucket.request("PUT", file.relative_to(tmp_path / "blobs"), file.read_bytes())
    with running_server(tmp_path, with_duties=False, **bucket.settings) as second:
        assert second.api.get(path).content == b"model"

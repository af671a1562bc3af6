"""Uploading folders and downloading models."""

import io
import json
import os
import tarfile
import threading

import pytest

from tests.support.relay import Relay
from towerwatch.connection import TowerwatchError
from towerwatch_cli.packing import parcel_of

pytestmark = pytest.mark.heavy


@pytest.fixture
def trained(submit, worker):
    run = submit("--name=m", "--set=epochs=3")
    worker.claim().start().epoch(0.1).epoch(0.2).train(9).checkpoint()
    return run


def test_a_folder_is_packed_with_its_links_followed(tmp_path):
    root, elsewhere = tmp_path / "root", tmp_path / "elsewhere"
    for file in (root / "猫" / ("x" * 200), elsewhere / "1.png", root / ".git/config"):
        file.parent.mkdir(parents=True)
        file.write_bytes(file.name.encode() * 7)
    (root / os.fsdecode(b"caf\xe9.png")).write_bytes(b"")
    (root / "dog").symlink_to(elsewhere)
    (root / "猫/2.png").symlink_to(elsewhere / "1.png")
    (root / "猫/circle").symlink_to(root)
    (root / "broken").symlink_to("nowhere")

    with tarfile.open(fileobj=io.BytesIO(b"".join(parcel_of(root).chunks))) as tar:
        assert {member.name: tar.extractfile(member).read() for member in tar} == {
            "caf\udce9.png": b"",
            "dog/1.png": b"1.png" * 7,
            "猫/2.png": b"1.png" * 7,
            "猫/" + "x" * 200: b"x" * 1400,
        }


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(TowerwatchError, match="holds no files"):
        parcel_of(tmp_path)


def test_a_data_set_is_added_shown_and_removed(cli, worker, tmp_path):
    (tmp_path / "a.zip").write_bytes(b"an archive of mine")
    jobs = []

    def import_it():
        attempt = worker.claim(wait=30)
        jobs.append((attempt.job.options, attempt.fetch(attempt.job.upload)))
        attempt.import_pictures()

    threading.Thread(target=import_it, daemon=True).start()
    flags = ["--max-side=64", "--validation-fraction=0.1"]
    assert "128 pictures" in cli("dataset", "add", "花 #1?", "a.zip", *flags).out
    ((options, upload),) = jobs
    assert (options.max_side, options.validation_fraction) == (64, 0.1)
    assert upload == b"an archive of mine"

    assert json.loads(cli("dataset", "show", "花 #1?", "--json").out)["state"] == "ready"
    assert cli("dataset", "remove", "花 #1?").out == "Removed 花 #1?@1.\n"
    assert [line.split()[0] for line in cli("dataset", "list").out.splitlines()] == [
        "NAME",
        "shapes@1",
    ]


def test_a_failed_import_and_a_bad_name_are_failures(server, cli, worker, tmp_path):
    (tmp_path / "a.zip").write_bytes(b"x")
    stored = server.stored_files()
    assert "cannot contain" in cli("dataset", "add", "a@b", "a.zip", status=1).err
    assert server.stored_files() == stored

    threading.Thread(target=lambda: worker.claim(wait=30).end("failed", "No zip.")).start()
    assert cli("dataset", "add", "a", "a.zip", status=1).err == "The import failed: No zip.\n"


def test_a_failed_version_points_to_the_one_that_is_ready(cli, worker, tmp_path):
    (tmp_path / "a.zip").write_bytes(b"x")
    threading.Thread(target=lambda: worker.claim(wait=30).end("failed", "No zip.")).start()
    cli("dataset", "add", "shapes", "a.zip", status=1)
    assert "shapes@1 is ready" in cli("submit", "--set=dataset=shapes", status=1).err


def test_download_takes_the_best_and_replaces_nothing_unasked(cli, trained, tmp_path):
    cli("download", trained)
    assert (tmp_path / "model.keras").read_bytes() == b"model of m at 4"
    assert json.loads((tmp_path / "card.json").read_text())["origin"]["step"] == 4

    assert "--overwrite" in cli("download", trained, "--checkpoint=latest", status=1).err
    assert (tmp_path / "model.keras").read_bytes() == b"model of m at 4"
    cli("download", trained, "--checkpoint=latest", "--overwrite")
    assert (tmp_path / "model.keras").read_bytes() == b"model of m at 8"

    cli("download", trained, "-o", "new/mine.keras")
    assert {file.name for file in (tmp_path / "new").iterdir()} == {"mine.card.json", "mine.keras"}


def test_a_cut_download_goes_on_and_a_damaged_one_leaves_no_file(server, cli, trained, tmp_path):
    with Relay(server.url) as relay:
        relay.cut_reply(b"model.keras HTTP", after=100)
        cli("download", trained, "--server", relay.url, "-o", "whole")
        assert relay.cuts == 1
    assert (tmp_path / "whole/model.keras").read_bytes() == b"model of m at 4"

    for blob in (tmp_path / "server/blobs").glob("*/*"):
        blob.write_bytes(blob.read_bytes().replace(b"model of m", b"model of X"))
    assert "damaged" in cli("download", trained, "-o", "damaged", status=1).err
    assert not any((tmp_path / "damaged").iterdir())


def test_pin_and_unpin(cli, trained):
    cli("pin", trained)
    line = cli("checkpoints", trained).out.splitlines()[1]
    assert line.endswith("best pinned")
    assert line.split()[0] in cli("delete", trained, "--purge", status=1).err
    cli("unpin", trained, line.split()[0])
    assert not any(one["pinned"] for one in json.loads(cli("checkpoints", trained, "--json").out))

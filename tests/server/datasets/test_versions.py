"""Importing, naming and deleting versions of data sets."""

import hashlib

from tests.support.server import checked
from towerwatch.wire.datasets import DatasetProblem
from towerwatch.wire.reports import Outcome, Problems, Progress, ShardWritten


def begin_import(api, name="shapes", **options):
    upload = checked(api.post("/uploads", content=b"zip", params={"filename": "a.zip"}), 201)
    assert (upload["size"], upload["sha256"]) == (3, hashlib.sha256(b"zip").hexdigest())
    return api.write("/datasets", {"name": name, "upload": upload["id"], **options}, 202)


def problems(*files):
    return Problems(problems=[DatasetProblem(file=f, kind="broken", message="m") for f in files])


def test_an_import_shows_its_wait_its_progress_its_problems_and_what_it_found(api, worker):
    assert "none is online" in begin_import(api, max_side=64)["waiting_for"]
    attempt = worker.claim()
    assert (attempt.job.filename, attempt.job.options.max_side) == ("a.zip", 64)
    assert attempt.fetch(attempt.job.upload) == b"zip"
    attempt.report(Progress(fraction=0.25), problems("a.png", "b\0.png"))
    assert "still importing (25%)" in api.read("/datasets/shapes/examples", 409)["detail"]

    attempt.import_pictures()
    ready = api.read("/datasets/shapes")
    assert (ready["state"], ready["progress"], ready["problem_count"]) == ("ready", 1, 2)
    assert ready["splits"] == {"train": 128, "validation": 32}
    assert api.column("/datasets/shapes/problems", "file", limit=1) == ["a.png", "b\\x00.png"]


def test_a_second_attempt_starts_clean_and_the_first_ones_files_are_reclaimed(server, api, worker):
    begin_import(api)
    first = worker.claim()
    first.report(problems("a.png"), ShardWritten(file=first.put(b"orphan")))
    first.end("crashed")
    worker.claim().import_pictures()
    assert api.read("/datasets/shapes")["problem_count"] == 0
    server.skip(86400)
    server.clean()
    assert sum(map(len, server.stored_files())) == api.read("/datasets/shapes")["size_bytes"]


def test_a_failed_import_says_why_wherever_it_is_used(api, worker):
    begin_import(api)
    attempt = worker.claim()
    assert attempt.deliver(Outcome(outcome="succeeded")).status_code == 422, "with no result"
    attempt.end("failed", "This is no zip.")
    assert api.column("/datasets", "error") == ["This is no zip."]
    assert "no zip" in api.write("/runs", {"spec": {"dataset": "shapes"}}, 409)["detail"]


def test_a_name_means_its_newest_version_and_numbers_are_never_used_again(api, worker):
    for name, classes in (("花 1", 2), ("花 1", 3), ("apples", 2)):
        worker.add_dataset(api, name, classes=classes)
    listed = [(item["name"], item["version"]) for item in api.items("/datasets", limit=1)]
    assert listed == [("apples", 1), ("花 1", 2), ("花 1", 1)]
    assert len(api.read("/datasets/花 1")["classes"]) == 3
    api.write("/datasets/花 1", method="DELETE", expect=204)
    assert len(api.read("/datasets/花 1")["classes"]) == 2
    assert begin_import(api, "花 1")["version"] == 3


def test_deleting_waits_for_unfinished_runs_and_needs_force_for_finished_ones(
    server, api, submit, worker
):
    run = submit()
    assert "trial" in api.write("/datasets/shapes?force=true", None, 409, "DELETE")["detail"]
    worker.claim().start().finish()
    assert "force" in api.write("/datasets/shapes", None, 409, "DELETE")["detail"]
    api.write("/datasets/shapes?force=true", method="DELETE")
    server.skip(86400)
    server.clean()
    assert all(b" of trial at " in file for file in server.stored_files())
    assert api.read(f"{run}/confusion")["classes"] == ["class0", "class1", "class2"]
    assert "deleted" in api.write(f"{run}/fork", {"spec": {"epochs": 9}}, 409)["detail"]


def test_deleting_stops_an_import(api, worker):
    begin_import(api)
    attempt = worker.claim()
    api.write("/datasets/shapes", method="DELETE")
    assert attempt.deliver(Progress(fraction=1)).status_code == 409
    assert api.read("/datasets")["items"] == api.read("/queue")["items"] == []


def test_names_that_could_not_be_addressed_are_refused(api):
    for name in ("a/b", "a@1", "..", " a", ""):
        assert list(api.refused("/datasets", {"name": name, "upload": "x"})) == ["name"]
    assert list(api.refused("/datasets", {"name": "a", "upload": "x"})) == ["upload"]

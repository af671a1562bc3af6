"""What a worker delivers is stored once and whole, or refused with no trace."""

import json

import pytest
from pydantic import ValidationError

from tests.support.datasets import facts_of
from tests.support.fake_worker import log_point
from tests.support.server import checked
from towerwatch.wire.metrics import Points
from towerwatch.wire.protocol import LogText
from towerwatch.wire.reports import BlobRef, ConfusionCells, LogPoint, Metrics, Progress


def loss_at(step):
    return Metrics(step=step, epoch=1, series=[Points(name="loss", steps=[step], values=[step])])


def test_a_resend_is_harmless_even_when_it_overlaps_new_reports(api, submit, worker):
    run = submit()
    attempt = worker.claim().start()
    attempt.step = 1
    news = [loss_at(1), log_point(1), attempt.checkpoint_report()]
    text = LogText(start=0, end=6, text="héllo")
    first = checked(attempt.deliver(*news, log=text))
    assert checked(attempt.deliver(*news, log=text)) == first == {"sequence": 4, "log_offset": 6}
    assert checked(attempt.deliver(*news, loss_at(2)))["sequence"] == 5

    assert api.read(f"{run}/series", name="loss")["steps"] == [1, 2]
    assert api.read(f"{run}/weight-stats")["steps"] == [1]
    assert api.column(f"{run}/checkpoints", "step") == [1]
    assert api.get(f"{run}/log").text.count("héllo") == 1


def test_log_text_that_leaves_a_gap_is_answered_with_where_to_go_on(api, submit, worker):
    run = submit()
    receipt = checked(worker.claim().deliver(log=LogText(start=5, end=10, text="world")))
    assert receipt["log_offset"] == 0
    assert "world" not in api.get(f"{run}/log").text


def test_saving_the_step_that_an_attempt_started_from_adds_nothing(api, submit, worker):
    run = submit()
    worker.claim().start().epoch(0.5).end("interrupted")
    attempt = worker.claim().start().checkpoint()
    attempt.report(log_point(4))
    assert api.column(f"{run}/checkpoints", "kind") == ["scored"]
    assert api.read(f"{run}/weight-stats")["steps"] == [4]


def test_two_checkpoints_may_share_a_file_that_was_uploaded_once(api, submit, worker):
    run = submit()
    attempt = worker.claim().start().train(1)
    first = attempt.checkpoint_report()
    second = attempt.train(2).checkpoint_report().model_copy(update={"state": first.state})
    attempt.report(first)
    attempt.report(second)
    assert api.column(f"{run}/checkpoints", "sha256") == [first.state.sha256]
    assert api.column(f"{run}/checkpoints", "step") == [2]


def test_a_file_damaged_on_the_way_is_refused(submit, worker):
    submit()
    reply = worker.claim().request("PUT", f"/blobs/{'0' * 64}", content=b"damaged")
    assert "SHA-256" in checked(reply, 422)["detail"]


def test_a_delivery_with_a_bad_report_stores_none_of_it(api, submit, worker):
    run = submit()
    attempt = worker.claim()
    assert attempt.deliver(attempt.checkpoint_report()).status_code == 422, "before `started`"
    attempt.start()
    missing = BlobRef(sha256="0" * 64, size=1)
    for bad in (
        attempt.checkpoint_report().model_copy(update={"state": missing}),
        LogPoint(step=1, statistics={"means": [1.0]}),
        Progress(fraction=0.5),
    ):
        assert attempt.deliver(loss_at(1), bad).status_code == 422
    with pytest.raises(AssertionError, match=r"422.*confusion"):
        attempt.epoch(0.5, confusion=[[1, 2], [3, 4]])
    with pytest.raises(ValidationError, match="inside the matrix"):
        ConfusionCells(classes=3, places=[9], counts=[1])
    assert "loss" not in api.read(run)["summary"]
    assert api.column(f"{run}/checkpoints", "id") == []


def test_numbers_too_large_to_store_are_refused(submit, worker):
    submit()
    attempt, huge = worker.claim().start(), 2**63
    checkpoint = attempt.checkpoint_report().model_dump()
    for report in (
        {"kind": "metrics", "step": huge, "epoch": 1, "series": []},
        {"kind": "metrics", "step": 1, "epoch": 2**31, "series": []},
        log_point(1).model_dump() | {"step": huge},
        checkpoint | {"position": {"step": huge}},
    ):
        body = {"entries": [{"sequence": 2, "report": report}]}
        assert attempt.request("POST", "/reports", json=body).status_code == 422

    claim = worker.next_claim()
    worker.http.write("/claim", claim | {"holding": [huge]}, 422)
    worker.http.write("/claim", claim | {"worker": claim["worker"] | {"cpu_slots": huge}}, 422)
    gpu = {"index": 0, "uuid": "", "name": "\ud800", "memory_bytes": 1}
    body = json.dumps(claim | {"worker": claim["worker"] | {"gpus": [gpu]}})
    reply = worker.http.post("/claim", content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422


def refusal_of(attempt, report):
    body = {"entries": [{"sequence": 100, "report": report}]}
    return checked(attempt.request("POST", "/reports", json=body), 422)["detail"]


def test_histograms_that_could_not_be_stored_or_shown_are_refused(submit, worker):
    submit()
    attempt, sound = worker.claim().start(), {"low": 0, "high": 1, "counts": [0] * 64}
    for change in ({"counts": [-1] * 64}, {"counts": [2**32] * 64}, {"low": "NaN"}, {"high": 1e39}):
        sides = {"weights": [sound] * 3, "gradients": [sound | change] * 3}
        assert "a histogram's" in refusal_of(attempt, {"kind": "histograms", "step": 1, **sides})


def test_names_that_a_database_cannot_hold_are_refused(submit, worker):
    submit()
    attempt = worker.claim().start()
    broke = {"kind": "breakdown", "step": 1, "place": "variable", "layers": ["a"], "variable": "a"}
    scored = attempt.checkpoint_report().model_dump() | {"scores": {"metrics": {"\0": 1}}}
    for report in (broke | {"layers": ["\0"]}, broke | {"variable": "\0"}, scored):
        assert "NUL" in refusal_of(attempt, report)


def test_an_import_whose_counts_would_break_the_list_of_data_sets_is_refused(api, worker):
    upload = checked(api.post("/uploads", content=b"an archive"))["id"]
    api.write("/datasets", {"name": "shapes", "upload": upload})
    attempt = worker.claim()
    report = {"kind": "imported", "index": attempt.put(b"an index").model_dump(), "shards": []}
    for counts in ({}, {"train": [1, 1]}, {"train": [0, 0, 0]}, {"train": [10**400, 1, 1]}):
        facts = facts_of().model_dump() | {"class_counts": counts}
        assert "training pictures" in refusal_of(attempt, report | {"facts": facts})


def test_a_cell_before_the_start_of_its_matrix_is_refused():
    with pytest.raises(ValueError, match="inside the matrix"):
        ConfusionCells(classes=3, places=[-10], counts=[1])

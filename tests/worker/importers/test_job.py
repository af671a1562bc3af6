"""An import as its supervisor sees it."""

import pytest

from tests.support.children import Bench
from tests.support.waiting import wait_for
from tests.worker.importers.uploads import Import, job_for, pictures, tar_of, zip_of
from towerwatch_worker.child.context import JobInterruptedError
from towerwatch_worker.importers.reporting import Reporter

PETS = pictures("cat", "dog")


def test_a_child_reports_problems_then_shards_then_the_data_set(tmp_path):
    bench = Bench(tmp_path)
    child = bench.run(job_for(bench, tar_of(PETS | {"cat/2.png": b"?"}, compression="gz")))

    assert child.outcome.outcome == "succeeded", child.log
    kinds = [report.kind for report in child.reports() if report.kind != "progress"]
    assert kinds == ["problems", "shard", "shard", "imported", "outcome"]
    assert "4 grey pictures in 2 classes: 2 train, 2 validation" in child.log
    assert "1 not_a_picture" in child.log
    assert list(child.folder.scratch.iterdir()) == []


def test_a_child_fails_with_a_reason_and_no_traceback(tmp_path):
    bench = Bench(tmp_path)
    child = bench.run(job_for(bench, b"name,label\n"))
    assert child.outcome.outcome == "failed"
    assert "'pets' is not an archive" in child.outcome.reason
    assert "Traceback" not in child.log


def test_a_child_stops_in_the_middle_of_an_archive(tmp_path):
    bench = Bench(tmp_path)
    member = tar_of({"cat/again.png": PETS["cat/0.png"]})[:1024]
    child = bench.start(job_for(bench, member * 50_000 + tar_of(PETS)))
    wait_for(lambda: child.reports("progress"), "the import to start")
    child.ask_to_stop()
    assert child.wait().outcome.outcome == "interrupted"
    assert child.reports("shard") == []


def test_a_stop_between_shards_is_heeded(tmp_path, monkeypatch):
    run = Import(tmp_path, zip_of(PETS))
    put = run.outbox.put

    def stop_at_a_shard(report):
        put(report)
        if report.kind == "shard":
            run.context.stop.set()

    monkeypatch.setattr(run.outbox, "put", stop_at_a_shard)
    with pytest.raises(JobInterruptedError):
        run.run()
    assert len(run.reports("shard")) == 1


def test_progress_is_sent_twice_a_second_at_most(tmp_path):
    run = Import(tmp_path, b"")
    now = 0.0
    reporter = Reporter(run.context, clock=lambda: now)
    for tick in range(16):
        now = tick / 8
        reporter.advance(tick / 16)
    assert [report.fraction for report in run.reports("progress")] == [0, 0.25, 0.5, 0.75]

"""`sync` delivers what scripts have left, in order, and touches nothing else."""

import shutil
import uuid

import pytest

from towerwatch import TowerwatchError
from towerwatch.tracking import leftovers
from towerwatch.tracking.journal import Journal
from towerwatch.tracking.leftovers import sync
from towerwatch.tracking.spool import Header, Spool


@pytest.fixture
def leave(server):
    """A session of a script that was killed, which gives the run's id and the spool's folder."""

    def left(params, resume=None):
        run = resume or uuid.uuid4().hex
        new = None if resume else {"id": run}
        spool = Spool.create(Header(server=server.url, run=run, new=new))
        journal = Journal(spool.folder)
        journal.append("request", "params", "PATCH", "", {"params": params})
        journal.close()
        spool.release()
        return run, spool.folder

    return left


def test_a_later_session_takes_its_runs_earlier_ones_first(api, leave, spool):
    _, other = leave({})
    run, _ = leave({"first": 1, "rate": 1})
    _, second = leave({"rate": 2}, resume=run)
    sync(second, None, None, print)
    assert api.read(f"/runs/{run}")["params"] == {"first": 1, "rate": 2}
    assert list(spool.iterdir()) == [other]


def test_a_later_session_waits_while_another_process_sends_a_killed_one(api, leave, monkeypatch):
    monkeypatch.setattr(leftovers, "_HANDOVER_SECONDS", 0.05)
    run, first = leave({"rate": 1})
    api.write("/runs", {"id": run})
    _, second = leave({"rate": 2}, resume=run)
    other_sync = Spool.take_over(first)
    with pytest.raises(TowerwatchError, match="Another process is still sending"):
        sync(None, None, None, print)
    with pytest.raises(TowerwatchError, match="Another process is still sending"):
        leftovers.send_earlier_sessions(run, other_sync.header.server, None, before=second)
    other_sync.release()
    sync(None, None, None, print)
    assert api.read(f"/runs/{run}")["params"] == {"rate": 2}
    assert not first.exists()


def test_files_beside_a_copied_spool_are_neither_read_nor_removed(api, leave, tmp_path):
    run, folder = leave({"rate": 1})
    work = shutil.copytree(folder, tmp_path / "work")
    own = {"notes.file", "train-1.jsonl", "train-2.jsonl"}
    for name in own:
        (work / name).write_text('{"text": "Mine."}\n')
    sync(work, None, None, print)
    assert api.read(f"/runs/{run}")["params"] == {"rate": 1}
    assert {file.name for file in work.iterdir()} == own


def test_a_spool_that_cannot_be_read_does_not_hold_up_the_others(api, leave, spool):
    (spool / "0/header.json").mkdir(parents=True)
    run, _ = leave({"rate": 1})
    with pytest.raises(TowerwatchError, match=r"0 stays on disk.*Is a directory"):
        sync(None, None, None, print)
    assert api.read(f"/runs/{run}")["params"] == {"rate": 1}

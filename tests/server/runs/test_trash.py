"""Trash, restore and purge."""

import sqlalchemy as sa

from towerwatch_server.db.schema import metadata

WEEK = 7 * 86400


def row_counts(server):
    with server.backend.db.read() as tx:
        count = sa.select(sa.func.count())
        return {name: tx.scalar(count.select_from(t)) for name, t in metadata.tables.items()}


def test_a_trashed_run_is_listed_apart_and_restored_whole(api, track):
    run = track()
    api.log(run, "loss", [1, 2])
    before = api.read(run)
    api.write(run, method="DELETE", expect=204)
    assert api.column("/runs", "id") == []
    assert api.column("/runs", "id", trash=True) == [before["id"]]
    assert "Restore it" in api.write(f"{run}/metrics", {"series": []}, 409)["detail"]
    assert api.write(f"{run}/restore") == before


def test_trashing_cancels_queued_and_running_runs_but_not_a_paused_one(api, submit, worker):
    runs = running, _, paused = submit(), submit(), submit()
    attempt = worker.claim()
    api.write(f"{paused}/pause")
    for run in runs:
        api.write(run, method="DELETE")
    assert attempt.heartbeat() == "cancel"
    attempt.end("interrupted")
    api.write(f"{paused}/resume", expect=409), api.write(f"{running}/fork", expect=409)
    states = [api.write(f"{run}/restore")["state"] for run in runs]
    assert states == ["cancelled", "cancelled", "paused"]


def test_the_trash_is_emptied_after_a_week_but_for_pinned_runs(server, api, submit, worker, track):
    pinned, old, recent = submit("pinned"), track(name="old"), track(name="recent")
    worker.claim().start().finish()
    api.write(f"{pinned}/checkpoints/best", {"pinned": True}, method="PATCH")
    api.write(pinned, method="DELETE"), api.write(old, method="DELETE")
    server.skip(86400)
    api.write(recent, method="DELETE")
    server.skip(WEEK - 86400)
    server.clean()
    assert api.column("/runs", "name", trash=True) == ["recent", "pinned"]
    api.write(f"{old}/restore", expect=404)
    assert "Unpin" in api.write(f"{pinned}?purge=true", expect=409, method="DELETE")["detail"]
    assert api.get(f"{pinned}/checkpoints/best/model.keras").content == b"model of pinned at 12"


def test_purging_leaves_no_row_and_no_file_and_turns_the_worker_away(
    server, api, submit, worker, track
):
    files, rows = server.stored_files(), row_counts(server)
    run, tracked = submit(tags={"a": "b"}), track()
    api.log(tracked, "loss", [1], batch_id="b")
    worker.claim().start().epoch(0.5).train(6).end("crashed")
    attempt = worker.claim().start().epoch(0.4)
    attempt.put(b"on its way")
    for path in (run, tracked):
        api.write(f"{path}?purge=true", method="DELETE")
        api.read(path, 404)
    assert attempt.request("POST", "/heartbeat", json={}).status_code == 409
    server.clean()
    assert server.stored_files() == files
    assert row_counts(server) == rows | {"projects": 1}

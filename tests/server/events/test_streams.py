"""Server-sent events: live, replayed, resumed and ended."""

import sqlalchemy as sa

from tests.support.streams import replay, stream
from towerwatch.wire.events import ReloadEvent
from towerwatch_server.events import routes, service
from towerwatch_server.events.service import news_since, publish
from towerwatch_server.runs.tables import runs


def test_a_viewer_hears_each_thing_as_it_happens_until_the_run_ends(api, submit, worker):
    run = submit()
    with stream(api, f"{run}/events") as events:
        assert next(events).data["state"] == "queued"
        attempt = worker.claim().start()
        assert [next(events).name for _ in range(2)] == ["state", "log"]
        attempt.train(2, lambda step: [0.5, float("nan")][step - 1])
        (points,) = next(events).data["series"]
        assert (points["steps"], points["values"]) == ([1, 2], [0.5, "NaN"])
        attempt.checkpoint().end()
        assert next(events).data["id"] == api.read(f"{run}/checkpoints/latest")["id"]
        assert list(events)[-1].data["state"] == "succeeded"


def test_a_reconnection_misses_nothing_and_repeats_nothing(api, submit, worker):
    run = submit()
    attempt = worker.claim().start()
    attempt.log("bar\r50%\n\ndata: 损失\u2028\x85\x1c\n")
    seen = api.read(run)["last_event_id"]
    attempt.finish()
    whole = replay(api, f"{run}/events")
    assert [int(event.id) for event in whole] == list(range(1, len(whole) + 1))
    assert replay(api, f"{run}/events", seen) == whole[seen:]
    assert replay(api, f"{run}/events?after=2") == whole[2:]
    api.read(f"{run}/events", 204, after=whole[-1].id)

    log = b""
    for event in (event for event in whole if event.name == "log"):
        assert event.data["offset"] == len(log)
        log += event.data["text"].encode()
    assert log == api.get(f"{run}/log").content


def test_a_viewer_that_rewinds_when_told_ends_with_the_stored_curve(api, submit, worker):
    run = submit()
    worker.claim().start().train(2).checkpoint().train(3, lambda _: 99).end("crashed")
    worker.claim().start().finish()
    values = []
    for event in replay(api, f"{run}/events"):
        if event.name == "rewind":
            del values[event.data["step"] :]
        elif event.name == "metrics" and event.data["series"][0]["name"] == "train/loss":
            values += event.data["series"][0]["values"]
    assert values == api.read(f"{run}/series", name="train/loss")["values"]


def test_a_viewer_too_far_behind_is_told_to_reload(server, api, track):
    run = track()
    api.log(run, "loss", [1])
    api.write(f"{run}/finish")
    server.skip(590)
    assert [event.name for event in replay(api, f"{run}/events")] == ["state", "metrics", "state"]
    server.clean()
    for last_id in (None, 1, 999):
        reload, state = replay(api, f"{run}/events", last_id)
        assert (reload.name, state.data["state"], state.id) == ("reload", "succeeded", "3")


def test_a_large_batch_is_announced_by_its_last_point(api, track):
    run = track()
    api.log(run, "loss", [0.5] * 5000)
    api.write(f"{run}/finish")
    announced = replay(api, f"{run}/events")[1].data
    assert (announced["complete"], announced["series"][0]["steps"]) == (False, [5000])


def test_one_stream_follows_several_runs_until_each_has_ended_or_is_purged(api, track):
    first, second = track(), track()
    ids = [api.read(run)["id"] for run in (first, second)]
    path = f"/events?runs={','.join(ids)}"
    api.write(f"{first}/finish")
    with stream(api, path, "2,1") as events:
        api.log(second, "loss", [1])
        event = next(events)
        assert (event.name, event.data["run"], event.id) == ("metrics", ids[1], "2,2")
        assert list(api.refused(f"{path}&after=2", method="GET")) == ["Last-Event-ID"]
        api.write(f"{second}?purge=true", method="DELETE")
        assert list(events) == []
    api.read(path, 404)


def test_viewers_at_different_places_share_a_poll_and_outlast_one_who_leaves(api, track):
    first, second = track(), track()
    both = f"/events?runs={api.read(first)['id']},{api.read(second)['id']}"
    api.log(first, "loss", [1])
    with stream(api, both, "2,1") as of_both, stream(api, f"{second}/events", 1) as of_second:
        with stream(api, f"{first}/events", 1) as leaving:
            assert next(leaving).id == "2"
        api.log(first, "loss", [2])
        api.write(f"{first}/finish"), api.write(f"{second}/finish")
        assert [event.id for event in of_both] == ["3,1", "4,1", "4,2"]
        assert [event.id for event in of_second] == ["2"]


def test_a_poll_takes_a_query_for_each_distance_behind_and_none_for_each_run(server, track):
    for _ in range(5):
        track()
    with server.backend.db.write() as tx:
        ids = tx.scalars(sa.select(runs.c.id))
        for _ in range(250):
            publish(tx, ids[0], ReloadEvent(run="long"))
    viewers, statements = [dict.fromkeys(ids, 0), dict.fromkeys(ids[1:], 0), {ids[1]: 1}], []
    with server.backend.db.read() as tx:
        sa.event.listen(tx.connection, "before_cursor_execute", lambda *_: statements.append(1))
        news = news_since(tx, viewers)
    # The five runs share what is read at once.
    assert [(len(each.events), each.hurry) for each in news] == [
        (500 // 5 + 4, True),
        (4, False),
        (0, False),
    ]
    assert len(statements) == 3


def test_a_viewer_far_behind_in_many_runs_gets_every_event_once(api, track, monkeypatch):
    monkeypatch.setattr(service, "_EVENTS_AT_ONCE", 2)
    ids = [api.read(track())["id"] for _ in range(3)]
    for count, run in enumerate(ids):
        for step in range(2 * count):
            api.log(f"/runs/{run}", "loss", [step])
        api.write(f"/runs/{run}/finish")
    heard = replay(api, f"/events?runs={','.join(ids)}")
    for count, run in enumerate(ids):
        names = [event.name for event in heard if event.data["run"] == run]
        assert names == ["state", *["metrics"] * 2 * count, "state"]


def test_a_quiet_stream_is_kept_alive_and_past_proxies_buffers(api, track, monkeypatch):
    monkeypatch.setattr(routes, "_PING_SECONDS", 0)
    with api.stream("GET", f"{track()}/events?after=1") as reply:
        assert reply.headers["X-Accel-Buffering"] == "no"
        assert next(reply.iter_lines()) == ": ping"

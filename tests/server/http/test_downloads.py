"""ETag and Range, on every kind of file."""

import pytest

FILES = [
    "checkpoints/best/model.keras",
    "checkpoints/best/card.json",
    "log",
    "epochs.csv",
    "weight-stats.h5",
]


@pytest.fixture
def training(submit, worker):
    run = submit()
    attempt = worker.claim().start().epoch(0.5)
    for number in range(3):
        attempt.log(f"línea {number}\n")
    return run, attempt


def test_any_range_gives_those_bytes(api, training):
    for path in (f"{training[0]}/{file}" for file in FILES):
        whole = api.get(path).raise_for_status().content
        size = len(whole)
        for asked, start, end in (("3-9", 3, 10), ("-15", size - 15, size), ("5-99999", 5, size)):
            reply = api.get(path, headers={"Range": f"bytes={asked}"})
            assert (reply.status_code, reply.content) == (206, whole[start:end]), path
            assert reply.headers["Content-Range"] == f"bytes {start}-{end - 1}/{size}"
        assert api.get(path, headers={"Range": f"bytes={size}-"}).status_code == 416
        assert api.get(path, headers={"Range": "bytes=0-1,4-5"}).content == whole


def test_an_etag_holds_until_the_file_changes_and_then_a_resume_starts_afresh(api, training):
    run, attempt = training
    etags = {file: api.get(f"{run}/{file}").headers["ETag"] for file in FILES}

    def statuses(header, **others):
        replies = (api.get(f"{run}/{f}", headers={header: etags[f], **others}) for f in FILES)
        return {reply.status_code for reply in replies}

    assert statuses("If-None-Match") == {304}
    assert statuses("If-Range", Range="bytes=1-") == {206}
    attempt.epoch(0.1).log("more\n")
    assert statuses("If-None-Match") == statuses("If-Range", Range="bytes=1-") == {200}


def test_the_tail_of_an_empty_log_is_empty_and_not_an_error(api, track):
    reply = api.get(f"{track()}/log", headers={"Range": "bytes=-65536"})
    assert (reply.status_code, reply.content) == (200, b"")

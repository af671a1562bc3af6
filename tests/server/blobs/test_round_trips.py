"""Reads that are gathered give the same bytes, in fewer requests of a bounded size."""

import random
from types import SimpleNamespace

import pytest

from towerwatch_server.blobs.round_trips import fetching_first, keeping_head
from towerwatch_server.errors import DamagedError
from towerwatch_server.http.downloads import Download

KIB, MIB = 1 << 10, 1 << 20


@pytest.fixture
def file():
    data, asked = random.Random(0).randbytes(8 * MIB), []

    def read(start, end):
        asked.append((start, end))
        return data[start:end]

    return SimpleNamespace(data=data, asked=asked, read=read)


def test_near_spans_share_a_request_and_far_or_large_ones_do_not(file):
    spans = [(0, 10), (10, 20), (KIB, 2 * KIB), (MIB, 4 * MIB), (4 * MIB, 6 * MIB)]
    read = fetching_first(SimpleNamespace(reads_at_once=4), file.read, spans)
    assert [read(*span) for span in spans] == [file.data[start:end] for start, end in spans]
    assert sorted(file.asked) == [(0, 2 * KIB), *spans[3:]]


def test_only_what_reaches_past_the_head_is_asked_for_again(file):
    read, spans = keeping_head(file.read), [(0, 8), (8, 64 * KIB), (60 * KIB, 64 * KIB + 1)]
    assert [read(*span) for span in spans] == [file.data[start:end] for start, end in spans]
    assert file.asked == [(0, 64 * KIB), spans[2]]


def test_whoever_resumes_a_joined_file_at_a_lost_part_is_refused_before_the_reply_begins():
    def lost(*_):
        raise DamagedError

    joined = Download.joined([Download.of(b"ab", ""), Download(2, "", lost)], "")
    assert next(joined.read(0, 4)) == b"ab"
    with pytest.raises(DamagedError):
        joined.read(2, 4)

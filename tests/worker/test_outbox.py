"""Reports that another thread writes keep their order, and none is lost without a word."""

import errno
import os
from unittest import mock

import pytest

from towerwatch.wire.reports import Checkup, FileWritten, Outcome
from towerwatch_worker.outbox import Outbox


def test_reports_keep_their_order_and_their_files(tmp_path):
    outbox, file = Outbox(tmp_path / "outbox"), tmp_path / "file"
    file.write_text("pixels")
    for step in range(1, 41):
        outbox.put_soon(Checkup(step=step))
    ref = outbox.attach(file)
    outbox.put(FileWritten(name="augmented.png", file=ref))
    *checkups, _ = map(outbox.read, outbox.sequences())
    assert [checkup.step for checkup in checkups] == list(range(1, 41))
    assert outbox.file(41, ref).read_text() == "pixels"


def test_a_failed_write_is_raised_and_nothing_but_the_outcome_follows(tmp_path):
    outbox = Outbox(tmp_path)

    def report():
        for step in range(1, 6):
            outbox.put_soon(Checkup(step=step))
        outbox.put(Outcome(outcome="succeeded"))

    results = [None, OSError(errno.ENOSPC, "No space left"), *[None] * 5]
    with mock.patch.object(os, "fsync", side_effect=results), pytest.raises(OSError, match="space"):
        report()
    outbox.put(Outcome(outcome="crashed"))
    assert list(map(outbox.read, outbox.sequences())) == [
        Checkup(step=1),
        Outcome(outcome="crashed"),
    ]

"""Many tiny pictures are decoded in processes, which change nothing but the time it takes."""

import signal
import threading

import psutil
import pytest

from tests.support.children import Bench
from tests.support.waiting import wait_for
from tests.worker.importers.uploads import Import, encoded, job_for, noise, pictures, tar_of
from towerwatch_worker.child.context import JobInterruptedError, RetryableError
from towerwatch_worker.importers import decoder_processes, decoding
from towerwatch_worker.importers.conversion import convert

PETS = pictures("cat", "dog")


@pytest.fixture
def started(monkeypatch):
    """The decoders that have been started."""
    decoders, start = [], decoder_processes._Decoder

    def noted(max_side):
        decoders.append(start(max_side))
        return decoders[-1]

    monkeypatch.setattr(decoder_processes, "_Decoder", noted)
    return decoders


def test_the_result_is_the_same_on_any_number_of_cores(tmp_path, monkeypatch, started):
    monkeypatch.setattr(decoding, "_FILES_BEFORE_PROCESSES", 1)
    files = pictures("cat", "dog", each=200)
    files |= {"dog/cut.png": files["dog/0.png"][:60], "dog/cat.png": files["cat/0.png"]}
    upload = tar_of(files | {"notes.csv": b"a,b"})
    alone = Import(tmp_path, upload, threads=1, max_side=32).run()
    assert started == []
    shared = Import(tmp_path, upload, threads=3, max_side=32).run()

    assert (shared.imported, shared.problems) == (alone.imported, alone.problems)
    assert ("dog/cut.png", "unreadable") in shared.listed
    assert [decoder.process.poll() is not None for decoder in started] == [True]


def test_a_small_import_starts_no_process(imported, started):
    assert len(imported(tar_of(pictures("cat", "dog", each=40))).rows) == 80
    assert started == []


def test_large_pictures_come_in_parts_and_a_death_is_explained(started):
    file = encoded(noise("large", (400, 400, 3)))
    processes = decoder_processes.DecoderProcesses(1, 350, threading.Event())
    results = processes.convert([file] * 20, "these files")
    assert next(results) == convert(file, 350, 10**6)
    started[0].process.kill()
    with pytest.raises(RetryableError, match=r"was killed.* It was given these files"):
        list(results)
    processes.close()


def test_a_stop_does_not_wait_for_a_decoder_that_hangs(started):
    stop = threading.Event()
    processes = decoder_processes.DecoderProcesses(1, 32, stop)
    assert list(processes.convert([], "nothing")) == []
    started[0].process.send_signal(signal.SIGSTOP)
    threading.Timer(0.05, stop.set).start()
    with pytest.raises(JobInterruptedError):
        next(processes.convert([PETS["cat/0.png"]], "a file"))
    assert started[0].process.returncode == -signal.SIGKILL
    processes.close()


@pytest.mark.heavy
def test_decoders_die_with_the_job(tmp_path):
    bench = Bench(tmp_path)
    member = tar_of({"cat/again.png": PETS["cat/0.png"]})[:1024]
    child = bench.start(job_for(bench, member * 20_000 + tar_of(PETS)))
    job = psutil.Process(child.process.pid)
    wait_for(job.children, "a decoder to start")
    decoder = job.children()[0]
    decoder.suspend()  # So that it cannot leave of its own accord.
    child.process.stdin.close()  # As when the supervisor dies.
    assert child.process.wait() == -signal.SIGKILL

    def is_dead():
        try:
            return decoder.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(is_dead, "the decoder to die")

"""Finding GPUs, dividing them among jobs, and keeping off those that others use."""

import os

import pytest

from tests.support.cluster import is_running
from tests.support.relay import Relay
from tests.support.waiting import wait_for

pytestmark = pytest.mark.heavy


def registered(rig):
    """Why each of the worker's GPUs is unavailable, by index."""

    def found():
        return [one for one in rig.api.items("/workers") if one["name"] == "worker"]

    (worker,) = wait_for(found, "the worker to register")
    return {gpu["index"]: gpu["unavailable"] for gpu in worker["gpus"]}


def waits_for(rig, run, words):
    found = rig.until(run, lambda run: words in (run["state_reason"] or ""), f"a wait for {words}")
    assert found["state"] == "queued"
    return found


def test_jobs_run_at_once_on_disjoint_gpus(rig):
    rig.set_gpus({}, {}, {"watts": 70, "used_gib": 2}, {})
    rig.start_worker("--gpus", "1,2,3", "--gpu-memory-fraction", 0.5)
    assert registered(rig) == {1: None, 2: None, 3: None}
    pair, single, third = rig.queue(towers=2), rig.queue(), rig.queue()
    on_cpu = rig.queue(device="cpu")
    for run in (pair, single, on_cpu):
        rig.trains(run)

    seen = [rig.seen_by_child(run) for run in (pair, single, on_cpu)]
    assert [one["visible"] for one in seen] == ["GPU-11aa,GPU-22aa", "GPU-33aa", "-1"]
    assert [(one["gpus"], one["gpu_memory_mb"]) for one in seen] == [
        (2, 8192),
        (1, 8192),
        (0, None),
    ]
    waits_for(rig, third, "0 of 3 are free")
    waits_for(rig, rig.queue(towers=4), "needs 4 GPUs; the largest worker has 3")

    summary = rig.until(pair, lambda run: "system/memory_gib" in run["summary"], "use")["summary"]
    system = {name: one["last"] for name, one in summary.items() if name.startswith("system/")}
    assert 0.01 < system.pop("system/memory_gib") < 1
    assert system.pop("system/cpu_percent") > 0
    assert system == {
        "system/gpu0_percent": 51,
        "system/gpu0_memory_gib": 0,
        "system/gpu1_percent": 52,
        "system/gpu1_memory_gib": 2,
        "system/gpu1_watts": 70,
    }


def test_a_gpu_used_outside_the_queue_is_skipped_until_it_is_free(rig):
    rig.set_gpus({"computing": [os.getpid()]}, {})
    rig.start_worker()
    registered(rig)
    single, pair = rig.queue(steps=5), rig.queue(steps=5, towers=2)
    rig.reaches(single, "succeeded")
    assert rig.seen_by_child(single)["visible"] == "GPU-11aa"
    assert rig.seen_by_child(single)["gpu_memory_mb"] is None
    reason = waits_for(rig, pair, "GPU 0 on worker: in use outside the queue")["state_reason"]
    assert f"(process {os.getpid()})" in reason

    rig.set_gpus({}, {})
    rig.reaches(pair, "succeeded")


def test_a_gpu_taken_after_the_last_look_is_left_alone_too(rig):
    rig.set_gpus({})
    with Relay(rig.url) as relay:
        worker = rig.start_worker(server=relay.url)
        registered(rig)
        worker.process.suspend()  # Its claim, which calls the GPU free, is waiting at the server.
        rig.set_gpus({"computing": [os.getpid()]})
        run = rig.queue()
        rig.reaches(run, "running")
        worker.process.resume()
        (attempt,) = waits_for(rig, run, "in use outside the queue")["attempts"]
    assert (attempt["outcome"], attempt["environment"]) == ("interrupted", None)


def test_each_unavailable_gpu_has_its_reason(rig):
    desktop = {"computing": [1], "drawing": [1], "used_gib": 1}
    hidden = {"used_gib": 9}
    rig.set_gpus(desktop, hidden, {"mig": True}, {"error": "GPU_IS_LOST"}, {"unusable": True})
    rig.start_worker()
    assert registered(rig) == {
        0: None,
        1: "in use outside the queue, with 9.0 GiB of its memory taken",
        2: "it is split with MIG",
        3: "it does not answer (GPU is lost)",
        4: "TensorFlow does not support this model",
    }


def test_gpus_that_tensorflow_cannot_use_never_mean_silent_training_on_the_cpu(rig):
    rig.set_gpus({"unusable": True})
    worker = rig.start_worker()
    assert "`gpu` extra" in worker.says("GPU 0 (Fake T4) is left out")
    registered(rig)
    automatic, on_cpu = rig.queue(), rig.queue(steps=5, device="cpu")
    rig.reaches(on_cpu, "succeeded")
    assert waits_for(rig, automatic, "tensorflow[and-cuda]")["attempts"] == []


@pytest.mark.parametrize(("variable", "seen"), [("1", "GPU-11aa"), ("MIG-2-4", "MIG-2-4")])
def test_a_job_gets_what_cuda_visible_devices_allots(rig, variable, seen):
    rig.set_gpus({}, {}, {"mig": True, "instances": [0, 4]})
    rig.start_worker(CUDA_VISIBLE_DEVICES=variable)
    run = rig.queue(steps=5, device="gpu")
    rig.reaches(run, "succeeded")
    assert rig.seen_by_child(run)["visible"] == seen


@pytest.mark.parametrize(
    ("error", "flags", "message"),
    [
        ("LIB_RM_VERSION_MISMATCH", [], "`--gpus none`"),
        (None, ["--gpus", "0,3"], "names GPU 3, and this machine has GPUs 0 to 0"),
        ("LIBRARY_NOT_FOUND", ["--gpus", "0"], "this machine has no GPU"),
    ],
)
def test_a_worker_that_cannot_have_its_gpus_refuses_to_start(rig, error, flags, message):
    rig.set_gpus({}, error=error)
    worker = rig.start_worker(*flags)
    assert worker.process.wait() == 1
    assert message in worker.output
    assert len(worker.output.splitlines()) == 1


def test_a_killed_supervisors_gpu_is_free_again(rig):
    rig.set_gpus({})
    worker = rig.start_worker()
    registered(rig)
    run = rig.queue()
    rig.trains(run)
    child = worker.child()
    worker.kill()
    wait_for(lambda: not is_running(child), "the child to end")
    worker.start()
    assert rig.trains(run, attempt=2)["attempts"][1]["gpus"] == [0]


def test_a_reassigned_gpu_waits_for_its_last_job_to_go(rig):
    rig.set_gpus({})
    worker = rig.start_worker()
    registered(rig)
    first, second = rig.queue(), rig.queue()
    rig.trains(first)
    child = worker.child()
    child.suspend()  # It reports nothing, so only a heartbeat can tell that its run is gone.
    rig.api.write(first, method="DELETE", params={"purge": True})
    wait_for(lambda: set(worker.children()) - {child}, "the next job's child", interval=0.01)
    assert not is_running(child)
    rig.trains(second)

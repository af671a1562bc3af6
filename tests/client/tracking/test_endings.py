"""However a script ends, its run has every point, and `succeeded` only if it did."""

import signal
import sys

import pytest

import towerwatch

START = "run = towerwatch.track()\nrun.log({'loss': 1})\nprint(run.id)\n"
WITH = "with towerwatch.track() as run:\n run.log({'loss': 1})\n print(run.id)\n "


def case(name, source, state, reason, status, mark=pytest.mark.slow):
    return pytest.param(source, state, reason, status, id=name, marks=mark)


def kill(name):
    return f"os.kill(os.getpid(), signal.{name}); time.sleep(60)"


ENDINGS = [
    case("the last line", START, "succeeded", "", 0),
    case("an exception", START + "1 / 0", "failed", "ZeroDivisionError", 1, pytest.mark.heavy),
    case("exit 1", START + "sys.exit(1)", "failed", "status 1", 1, pytest.mark.heavy),
    case("SIGTERM", WITH + kill("SIGTERM"), "failed", "SIGTERM", -15, pytest.mark.heavy),
    case("exit 0", START + "sys.exit()", "succeeded", "", 0),
    case("exit with words", START + "sys.exit('No data')", "failed", "No data", 1),
    case("a caught exit", START + "try: sys.exit(1)\nexcept SystemExit: pass", "succeeded", "", 0),
    case(
        "an unseen exit after a caught one",
        START + "try: sys.exit(0)\nexcept SystemExit: raise SystemExit(2)",
        "lost",
        "could not be seen",
        2,
    ),
    case("Ctrl-C", START + kill("SIGINT"), "cancelled", "Ctrl-C", -signal.SIGINT),
    case("SIGHUP", START + kill("SIGHUP"), "failed", "SIGHUP", -signal.SIGHUP),
    case(
        "the script's own handler",
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))\n" + WITH + kill("SIGTERM"),
        "failed",
        "SIGTERM",
        0,
    ),
    case(
        "a later handler that passes the signal on",
        START + "old = signal.signal(signal.SIGTERM, lambda *a: old(*a))\n"
        "signal.raise_signal(signal.SIGTERM)",
        "failed",
        "SIGTERM",
        0,
    ),
    case(
        "a handler set after the start",
        "run = towerwatch.track()\nprint(run.id)\n"
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))\nrun.log({'loss': 1})\n"
        + kill("SIGTERM"),
        "failed",
        "SIGTERM",
        0,
    ),
    case(
        "finish as an exit handler",
        START + "import atexit\natexit.register(run.finish)\n1 / 0",
        "failed",
        "ZeroDivisionError",
        1,
    ),
    case(
        "a thread's exception",
        "import threading\ndef train():\n " + START.replace("\n", "\n ") + "1 / 0\n"
        "thread = threading.Thread(target=train)\nthread.start()\nthread.join()",
        "failed",
        "ZeroDivisionError",
        0,
    ),
    case(
        "a forked process's exception",
        "import multiprocessing\ndef train():\n " + START.replace("\n", "\n ") + "1 / 0\n"
        "multiprocessing.get_context('fork').Process(target=train).start()",
        # Later Pythons have dealt with the exception before they run a child's exit handlers.
        *(("failed", "ZeroDivisionError") if sys.version_info < (3, 12, 4) else ("lost", "seen")),
        0,
    ),
]


@pytest.mark.parametrize(("source", "state", "reason", "status"), ENDINGS)
def test_a_scripts_end_is_its_runs(api, start_script, spool, source, state, reason, status):
    defaults = "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    process, run = start_script(f"{defaults}signal.signal(signal.SIGHUP, signal.SIG_DFL)\n{source}")
    assert process.wait() == status, process.stderr.read()
    found = api.read(run)
    assert found["state"] == state
    assert reason in (found["state_reason"] or "")
    assert found["summary"]["loss"]["count"] == 1
    assert not list(spool.iterdir())


@pytest.mark.parametrize(
    ("error", "state", "reason"),
    [
        (ValueError("No such \0 layer"), "failed", "ValueError: No such \\x00 layer (in test_"),
        (KeyboardInterrupt(), "cancelled", "Ctrl-C"),
        (SystemExit(3), "failed", "status 3"),
        (SystemExit(0), "succeeded", ""),
    ],
)
def test_a_block_ends_as_its_exception_says(api, error, state, reason):
    with pytest.raises(type(error)), towerwatch.track() as run:
        raise error
    found = api.read(f"/runs/{run.id}")
    assert found["state"] == state
    assert reason in (found["state_reason"] or "")


@pytest.mark.heavy
def test_sigterm_is_given_back_when_the_last_run_ends():
    usual = signal.getsignal(signal.SIGTERM)
    with towerwatch.track():
        towerwatch.track().finish()
        assert signal.getsignal(signal.SIGTERM) != usual
    assert signal.getsignal(signal.SIGTERM) == usual


def test_finish_in_a_finally_block_sees_the_exception(api):
    run = towerwatch.track()
    with pytest.raises(KeyError):  # noqa: PT012
        try:
            raise KeyError("label")
        finally:
            run.finish()
    assert run.finish("succeeded")
    assert api.read(f"/runs/{run.id}")["state"] == "failed"


@pytest.mark.heavy
def test_forked_children_log_and_cannot_end_the_run(api, start_script):
    process, run = start_script("""
        with towerwatch.track() as run:
            print(run.id)
            for step, leave in enumerate([os._exit, sys.exit, signal.raise_signal]):
                if os.fork() == 0:
                    run.log({"child": step}, step)
                    leave(signal.SIGTERM)
                print(os.waitstatus_to_exitcode(os.wait()[1]))
            run.log({"parent": 1})
    """)
    assert process.wait() == 0, process.stderr.read()
    assert process.stdout.read().split() == ["15", "15", "-15"]
    assert api.read(f"{run}/series", name="child")["values"] == [0, 1, 2]
    found = api.read(run)
    assert (found["state"], found["summary"]["parent"]["count"]) == ("succeeded", 1)

"""Run the job in the attempt folder named on the command line, and report how it ended."""

import faulthandler
import os
import signal
import sys
import threading
import traceback
from pathlib import Path

from towerwatch.wire.base import made_storable
from towerwatch.wire.protocol import JobOrder
from towerwatch.wire.reports import Outcome
from towerwatch_worker.child.context import (
    JobContext,
    JobError,
    JobInterruptedError,
    RetryableError,
)
from towerwatch_worker.child.order import AttemptFolder, Order
from towerwatch_worker.limits import adopt
from towerwatch_worker.outbox import Outbox
from towerwatch_worker.plugins.sources import offered


def main(folder: AttemptFolder) -> None:
    faulthandler.enable()
    stop = threading.Event()
    # systemd and Slurm signal every process of a service, not only the supervisor.
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    threading.Thread(target=_listen_to_supervisor, args=(stop,), daemon=True).start()

    order = Order.model_validate_json(folder.order.read_bytes())
    offered.update(order.models)
    adopt(order.limits)
    folder.scratch.mkdir(exist_ok=True)
    outbox = Outbox(folder.outbox, order.outbox_capacity)
    context = JobContext(
        order.devices, order.cache, folder.scratch, outbox, stop, order.data_roots, order.place
    )
    outbox.put(_outcome_of(order.job, context))

    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # All is on disk, and TensorFlow's teardown is slow.


def _listen_to_supervisor(stop: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 64):
        stop.set()
    os.killpg(os.getpid(), signal.SIGKILL)


def _outcome_of(job: JobOrder, context: JobContext) -> Outcome:
    try:
        try:
            _run(job, context)
        finally:
            context.outbox.catch_up()
    except JobInterruptedError:
        return Outcome(outcome="interrupted")
    except JobError as error:
        return Outcome(outcome="failed", reason=made_storable(str(error)))
    except (RetryableError, MemoryError, OSError, ImportError) as error:
        traceback.print_exc()
        return Outcome(outcome="crashed", reason=_describe(error))
    except Exception as error:  # noqa: BLE001 - the edge of the process
        traceback.print_exc()
        return Outcome(outcome="failed", reason=_describe(error))
    return Outcome(outcome="succeeded")


def _run(job: JobOrder, context: JobContext) -> None:
    # Imported here, so that an import job does not pay for TensorFlow.
    if job.kind == "import":
        from towerwatch_worker.importers.job import run_import

        run_import(job, context)
    elif job.kind == "train":
        from towerwatch_worker.training.job import run_training

        run_training(job, context)
    else:
        from towerwatch_worker.inference.job import run_inference

        run_inference(job, context)


def _describe(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "The worker ran out of memory."
    prefix = "" if isinstance(error, RetryableError) else f"{type(error).__name__}: "
    return made_storable(f"{prefix}{error}".strip()[:2000])


if __name__ == "__main__":
    main(AttemptFolder(Path(sys.argv[1])))

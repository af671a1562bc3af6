"""Run a training job: choose what TensorFlow reads as it loads, and only then load it."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from towerwatch.wire.protocol import TrainJob
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.training.environment import choose_settings
from towerwatch_worker.training.failures import explain

_STANDARD_ERROR = 2


def run_training(job: TrainJob, context: JobContext) -> None:
    settings = choose_settings(job, context.devices)
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = str(int(settings.onednn))
    held_back = context.scratch / "start-up.log"
    with quiet_unless_it_fails(held_back):
        import tensorflow as tf

        from towerwatch_worker.training.assembly import assemble
        from towerwatch_worker.training.towers import Towers

    try:
        with quiet_unless_it_fails(held_back):
            towers = Towers(job.spec, context.devices, settings)
        assemble(job, context, towers).run()
    except tf.errors.OpError as error:
        on_gpu = context.devices.gpus > 0
        explained = explain(type(error).__name__, error.message, job.spec, on_gpu=on_gpu)
        if isinstance(explained, JobError):
            traceback.print_exc()  # The child prints the stack only of what it may try again.
        raise explained from error


@contextmanager
def quiet_unless_it_fails(file: Path) -> Iterator[None]:
    """TensorFlow's C++ writes notices as it starts, whatever its log level."""
    original = os.dup(_STANDARD_ERROR)
    with file.open("wb") as held:
        os.dup2(held.fileno(), _STANDARD_ERROR)
    try:
        yield
        file.write_bytes(b"")
    finally:
        os.dup2(original, _STANDARD_ERROR)
        os.close(original)
        sys.stderr.write(file.read_text(errors="replace"))

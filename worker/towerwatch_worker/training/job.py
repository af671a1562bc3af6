"""Run a training job: choose what TensorFlow reads as it loads, and only then load it."""

import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from towerwatch.wire.protocol import TrainJob
from towerwatch_worker.child.context import JobContext, JobError, RetryableError
from towerwatch_worker.training.environment import choose_settings

_STANDARD_ERROR = 2


def run_training(job: TrainJob, context: JobContext) -> None:
    settings = choose_settings(job, context.devices)
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = str(int(settings.onednn))
    with _quiet_unless_it_fails(context.scratch / "start-up.log"):
        import tensorflow as tf

        from towerwatch_worker.training.assembly import assemble
        from towerwatch_worker.training.towers import Towers

        towers = Towers(job.spec, context.devices, settings)

    try:
        assemble(job, context, towers).run()
    except tf.errors.ResourceExhaustedError as error:
        raise RetryableError(
            f"{'A GPU' if context.devices.gpus else 'The worker'} ran out of memory. Lower "
            f"`batch_size` (now {job.spec.batch_size}), `validation.batch_size`, `input.size` or "
            "the model's size. On GPUs, more `towers` or `precision: mixed_float16` also help."
        ) from error
    except tf.errors.OpError as error:
        traceback.print_exc()
        # The cause comes after pages of stack, which the log keeps.
        cause = re.split(r"\n\s+File .*", error.message)[-1].split("[[")[0].strip()
        raise JobError(f"TensorFlow failed with {type(error).__name__}: {cause[:1000]}") from error


@contextmanager
def _quiet_unless_it_fails(file: Path) -> Iterator[None]:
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

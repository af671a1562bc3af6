"""Choose what TensorFlow reads as it loads, load it, and explain its errors."""

import gc
import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from towerwatch.spec.schema import ResolvedSpec
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.training.environment import Settings
from towerwatch_worker.training.failures import explain, is_lost_contact, lost_contact

if TYPE_CHECKING:
    from towerwatch_worker.training.towers import Towers

_STANDARD_ERROR = 2
_SECONDS_FOR_THE_CAUSE = 5.0
"""The worker of the machine that fell away knows why. Once it has said so, this child is ended."""


@contextmanager
def started_tensorflow(
    spec: ResolvedSpec, context: JobContext, settings: Settings, to_save_memory: str
) -> Iterator["Towers"]:
    """Import whatever needs TensorFlow inside this block."""
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = str(int(settings.onednn))
    held_back = context.scratch / "start-up.log"
    with _quiet_unless_it_fails(held_back), _importing_quickly():
        import tensorflow as tf

        from towerwatch_worker.training.towers import Towers

    try:
        with _quiet_unless_it_fails(held_back):
            towers = Towers(spec, context, settings)
        yield towers
    except tf.errors.OpError as error:
        if spec.machines > 1 and is_lost_contact(type(error).__name__, error.message):
            traceback.print_exc()
            time.sleep(_SECONDS_FOR_THE_CAUSE)
            raise lost_contact(context.place) from error
        on_gpu = context.devices.gpus > 0
        explained = explain(type(error).__name__, error.message, to_save_memory, on_gpu=on_gpu)
        if isinstance(explained, JobError):
            traceback.print_exc()  # The child prints the stack only of what it may try again.
        raise explained from error


@contextmanager
def _importing_quickly() -> Iterator[None]:
    """TensorFlow's many objects are never garbage, and each search of them stalls the process.

    Keras would also load scikit-learn, for wrappers that no job uses.
    """
    gc.disable()
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules["sklearn"] is None:
            del sys.modules["sklearn"]
        gc.freeze()
        gc.enable()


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

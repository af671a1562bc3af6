"""Ask a throwaway process which GPUs TensorFlow can use, since the supervisor must not load it."""

import logging
import subprocess
import sys
from collections.abc import Sequence

from towerwatch.wire.queue import Gpu
from towerwatch_worker.child.launch import child_environment

log = logging.getLogger(__name__)

_COUNT_GPUS = "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')))"
_NO_CUDA = (
    "TensorFlow cannot use it. Install Towerwatch's `gpu` extra, which is `pip install "
    "'tensorflow[and-cuda]'`, and restart the worker; or pass `--gpus none` to train on the CPU"
)
_UNSUPPORTED = "TensorFlow does not support this model"


def mark_unusable(gpus: Sequence[Gpu]) -> list[Gpu]:
    """An unusable GPU stays registered, so that its runs wait and say why, not train on a CPU."""
    candidates = [gpu for gpu in gpus if gpu.unavailable is None]
    usable = _count(candidates) if candidates else 0
    if usable == 0:
        unusable, reason = candidates, _NO_CUDA
    else:
        suspects = candidates if usable < len(candidates) else []
        unusable, reason = [gpu for gpu in suspects if not _count([gpu])], _UNSUPPORTED
    return [
        gpu.model_copy(update={"unavailable": reason}) if gpu in unusable else gpu for gpu in gpus
    ]


def _count(gpus: Sequence[Gpu]) -> int:
    probe = subprocess.run(
        [sys.executable, "-P", "-c", _COUNT_GPUS],
        env={**child_environment([gpu.uuid for gpu in gpus]), "TF_CPP_MIN_LOG_LEVEL": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    count = int(probe.stdout.split()[-1]) if probe.returncode == 0 else 0
    if count < len(gpus) and probe.stderr.strip():
        log.warning("TensorFlow says: %s", "\n".join(probe.stderr.strip().splitlines()[-3:]))
    return count

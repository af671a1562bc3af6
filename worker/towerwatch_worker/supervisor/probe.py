"""Ask a throwaway process what TensorFlow can use here, since the supervisor must not load it."""

import logging
import signal
import subprocess
import sys
from collections.abc import Sequence

from towerwatch.wire.base import made_storable
from towerwatch.wire.queue import Gpu
from towerwatch_worker.child.launch import child_environment

log = logging.getLogger(__name__)

_COUNT_GPUS = "import tensorflow as tf, keras; print(len(tf.config.list_physical_devices('GPU')))"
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


def loading_fault() -> str | None:
    """Why TensorFlow does not load on this machine at all, if it does not."""
    probe = _ask([])
    if probe.returncode == 0:
        return None
    cause = probe.stderr.strip().splitlines()[-1:] or [f"status {probe.returncode}"]
    if probe.returncode < 0:
        cause = [signal.strsignal(-probe.returncode) or cause[0]]
    return made_storable(f"TensorFlow does not load ({cause[0][:300]})")


def _count(gpus: Sequence[Gpu]) -> int:
    probe = _ask(gpus)
    count = int(probe.stdout.split()[-1]) if probe.returncode == 0 else 0
    if count < len(gpus) and probe.stderr.strip():
        log.warning("TensorFlow says: %s", "\n".join(probe.stderr.strip().splitlines()[-3:]))
    return count


def _ask(gpus: Sequence[Gpu]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-P", "-c", _COUNT_GPUS],
        env={**child_environment([gpu.uuid for gpu in gpus]), "TF_CPP_MIN_LOG_LEVEL": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )

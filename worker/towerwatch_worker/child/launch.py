"""Start a child process that sees only its own devices and writes only to its attempt's folder."""

import os
import subprocess
import sys
from collections.abc import Sequence

from towerwatch.connection import TOKEN_VARIABLE
from towerwatch.wire.access import SECRET
from towerwatch_worker.child.order import AttemptFolder, Order

_SECRETS = (
    TOKEN_VARIABLE,
    "TOWERWATCH_DATABASE",
    "PGPASSWORD",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
)


def child_environment(gpu_uuids: Sequence[str]) -> dict[str, str]:
    return {
        "TF_CPP_MIN_LOG_LEVEL": "2",
        **{name: value for name, value in os.environ.items() if not _is_secret(name, value)},
        # By UUID, because CUDA and NVML may number the devices differently.
        "CUDA_VISIBLE_DEVICES": ",".join(gpu_uuids) or "-1",
        "KERAS_BACKEND": "tensorflow",
        # TensorFlow would otherwise probe a cloud metadata address.
        "NO_GCE_CHECK": "true",
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        "PYTHONUNBUFFERED": "1",
    }


def _is_secret(name: str, value: str) -> bool:
    """A job has no use for these, and people's own models may print what they find."""
    return name in _SECRETS or SECRET.search(value) is not None


def launch(
    folder: AttemptFolder, order: Order, gpu_uuids: Sequence[str]
) -> subprocess.Popen[bytes]:
    """The child leads its own process group, which it kills when its standard input closes."""
    folder.order.write_text(order.model_dump_json(), encoding="utf-8")
    with folder.log.open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "towerwatch_worker.child", folder.path],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=subprocess.STDOUT,
            env=child_environment(gpu_uuids),
            start_new_session=True,
        )

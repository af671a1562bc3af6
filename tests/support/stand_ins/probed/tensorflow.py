"""As much of TensorFlow as the worker's probe uses: it sees the GPUs not marked `unusable`."""

import json
import os
from pathlib import Path
from types import SimpleNamespace


def _list_physical_devices(kind):
    gpus = json.loads(Path(os.environ["FAKE_GPUS"]).read_text())["gpus"]
    uuids = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
    visible = [gpus[int(uuid[4])] for uuid in uuids if uuid != "-1"]
    return [gpu for gpu in visible if kind == "GPU" and not gpu.get("unusable")]


if "BROKEN_TENSORFLOW" in os.environ:
    raise ImportError("libtensorflow.so is missing")
config = SimpleNamespace(list_physical_devices=_list_physical_devices)

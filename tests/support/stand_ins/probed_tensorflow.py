"""As much of TensorFlow as the worker's probe uses: it sees the GPUs not marked `unusable`."""

import json
import os
from pathlib import Path
from types import SimpleNamespace


def _list_physical_devices(kind):
    gpus = json.loads(Path(os.environ["FAKE_GPUS"]).read_text())["gpus"]
    visible = [gpus[int(uuid[4])] for uuid in os.environ["CUDA_VISIBLE_DEVICES"].split(",")]
    return [gpu for gpu in visible if kind == "GPU" and not gpu.get("unusable")]


config = SimpleNamespace(list_physical_devices=_list_physical_devices)

"""Read a safetensors file. Of Towerwatch's own state files, only the model's part counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors
from numpy.typing import NDArray

from towerwatch_worker.weights.stored import Stored, Weights, WeightsError, damage_reported

_TYPES = {
    "BOOL": "bool",
    "BF16": np.dtype(ml_dtypes.bfloat16).name,  # NumPy knows the name once ml_dtypes is imported.
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}
_OWN_MODEL = "model/"


@contextmanager
def open_safetensors(file: Path) -> Iterator[Weights]:
    with damage_reported("safetensors file", safetensors.SafetensorError):
        opened: Any = safetensors.safe_open(file, "numpy")
    with opened:
        tensors = {name: _stored(opened, name) for name in opened.keys()}  # noqa: SIM118 - no dict
        if "towerwatch" not in (opened.metadata() or {}):
            yield Weights("safetensors", tensors)
            return
        model = {
            name.removeprefix(_OWN_MODEL): tensor
            for name, tensor in tensors.items()
            if name.startswith(_OWN_MODEL)
        }
        yield Weights("towerwatch", model)


def _stored(opened: Any, name: str) -> Stored:
    part = opened.get_slice(name)
    code = part.get_dtype()
    return Stored(
        tuple(part.get_shape()), _TYPES.get(code, code.lower()), partial(_read, opened, name, code)
    )


def _read(opened: Any, name: str, code: str) -> NDArray[Any]:
    if code not in _TYPES:
        raise WeightsError(f"{name} is stored as {code}, which is not read. Convert it to F32.")
    return np.asarray(opened.get_tensor(name))

"""`towerwatch inspect`: look into a weights file on this machine."""

import difflib
import math
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from towerwatch.connection import TowerwatchError
from towerwatch.wire.base import Reply
from towerwatch.wording import counted
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import option
from towerwatch_cli.output import print_fields, print_json, print_table, remark, say
from towerwatch_worker.weights.stored import Weights, WeightsError

app = Commands()


class Tensor(Reply):
    name: str
    shape: list[int]
    dtype: str


class TensorWithValues(Tensor):
    values: Any


@app.command()
def inspect(
    file: Annotated[
        Path,
        typer.Argument(help="A weights file, a TensorFlow checkpoint's prefix, or a folder."),
    ],
    tensor: Annotated[
        str | None, option("--tensor", "Print this tensor's values.", metavar="NAME")
    ] = None,
    json: Annotated[bool, option("--json", "Print JSON, with every value of a --tensor.")] = False,
) -> None:
    """List the names, shapes and types of the tensors in a weights file."""
    from towerwatch_worker.weights.files import open_weights  # NumPy and HDF5 are slow to load.

    # For a TF1 checkpoint: TensorFlow needs no GPU to read it, and has no cloud to look for.
    os.environ |= {"CUDA_VISIBLE_DEVICES": "-1", "NO_GCE_CHECK": "true"}
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        with open_weights(file) as weights:
            if weights.member:
                remark(f"Reading {weights.member}.")
            if tensor is None:
                _print_list(weights, json=json)
            else:
                _print_tensor(weights, tensor, json=json)
    except WeightsError as error:
        raise TowerwatchError(f"{file}: {error}") from error


def _print_list(weights: Weights, *, json: bool) -> None:
    tensors = [
        Tensor(name=name, shape=list(stored.shape), dtype=stored.dtype)
        for name, stored in weights.tensors.items()
    ]
    if json:
        print_json(tensors)
        return
    rows = ((tensor.name, _shape(tensor), tensor.dtype) for tensor in tensors)
    print_table(("NAME", "SHAPE", "DTYPE"), rows, "It holds no tensors.")
    values = sum(math.prod(tensor.shape) for tensor in tensors)
    sys.stdout.flush()
    remark(f"{counted(len(tensors), 'tensor')}, {counted(values, 'value')}.")


def _print_tensor(weights: Weights, name: str, *, json: bool) -> None:
    if name not in weights.tensors:
        raise WeightsError(f"There is no tensor {name}. {_advice(name, list(weights.tensors))}")
    stored = weights.tensors[name]
    values = stored.read()
    if stored.dtype == "bfloat16":
        values = values.astype("float32")
    tensor = Tensor(name=name, shape=list(stored.shape), dtype=stored.dtype)
    if json:
        print_json(TensorWithValues(**dict(tensor), values=values.tolist()))
        return
    fields: dict[str, object] = {"name": name, "shape": _shape(tensor), "dtype": tensor.dtype}
    if values.size > 1:
        wide = values.astype("float64")
        fields |= {"min": wide.min(), "mean": wide.mean(), "max": wide.max()}
    print_fields(fields.items())
    say(str(values))


def _shape(tensor: Tensor) -> str:
    return "x".join(map(str, tensor.shape)) or "scalar"


def _advice(name: str, names: list[str]) -> str:
    containing = [other for other in names if name.casefold() in other.casefold()]
    near = containing[:3] or difflib.get_close_matches(name, names)
    return f"Did you mean {' or '.join(near)}?" if near else "Leave out --tensor to list them."

"""Named arrays and a JSON header in one safetensors file, which holds nothing that can run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray


class FormatError(ValueError):
    """A file is not of the kind expected, or comes from a later Towerwatch."""


def write_arrays(
    path: Path, kind: str, version: int, arrays: Mapping[str, NDArray[Any]], header: object
) -> None:
    safetensors.numpy.save_file(_dense(arrays), path, _metadata(kind, version, header))


def dump_arrays(
    kind: str, version: int, arrays: Mapping[str, NDArray[Any]], header: object
) -> bytes:
    return safetensors.numpy.save(_dense(arrays), _metadata(kind, version, header))


def _dense(arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {name: np.asarray(array, order="C") for name, array in arrays.items()}


def _metadata(kind: str, version: int, header: object) -> dict[str, str]:
    """One key: safetensors orders several at random, and equal content must hash alike."""
    described = {"kind": kind, "version": version, "header": header}
    return {"towerwatch": json.dumps(described, sort_keys=True)}


def read_arrays(data: bytes, kind: str, version: int) -> tuple[dict[str, NDArray[Any]], Any]:
    """The arrays and the header of a file of this `kind`, no newer than `version`."""
    try:
        arrays = safetensors.numpy.load(data)
        length = int.from_bytes(data[:8], "little")
        described = json.loads(json.loads(data[8 : 8 + length])["__metadata__"]["towerwatch"])
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise FormatError(f"this is not a Towerwatch {kind} file: {error}") from error
    if described["kind"] != kind:
        raise FormatError(f"expected a {kind} file, but this is a {described['kind']} file")
    if described["version"] > version:
        raise FormatError(
            f"this {kind} file has format version {described['version']}, and this Towerwatch "
            f"reads up to {version}: upgrade it"
        )
    return arrays, described["header"]

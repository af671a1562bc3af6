"""Tell a file's kind from its first bytes, since an upload has lost its name."""

import re
from enum import Enum, auto
from pathlib import Path

from towerwatch_worker.weights.stored import WeightsError

HEAD_BYTES = 512

UNDERSTOOD = (
    "These are understood: a TensorFlow 1 checkpoint (one file, or its .index and .data files in "
    "one zip or tar), Keras HDF5, .keras and safetensors."
)


class Kind(Enum):
    SINGLE_CHECKPOINT = auto()
    CHECKPOINT_INDEX = auto()
    HDF5 = auto()
    SAFETENSORS = auto()
    ZIP = auto()
    TAR = auto()
    PICKLE = auto()


# Both of TensorFlow's formats are tables that open with an empty key and the length of its value.
_TABLE = rb"\x00\x00[\x80-\xff]{0,4}[\x01-\x7f]"
_SIGNATURES = {
    # A length below 2**32, which is first because its low bytes can look like any other mark.
    Kind.SAFETENSORS: rb'.{4}\x00{4}\{\s*["}]',
    Kind.SINGLE_CHECKPOINT: _TABLE + rb"\x0a",
    Kind.CHECKPOINT_INDEX: _TABLE + rb"\x08",
    Kind.HDF5: rb"\x89HDF\r\n\x1a\n",
    Kind.ZIP: rb"PK(\x03\x04|\x05\x06)",
    Kind.TAR: rb".{257}ustar|\x1f\x8b\x08|BZh[1-9]|\xfd7zXZ\x00",
    Kind.PICKLE: rb"\x80[\x02-\x05]",
}
_LOOKALIKES = {
    rb"\Z": "is empty",
    rb"\s*<": "is HTML or XML, as a failed download often is",
    rb"version https://git-lfs": "is a Git LFS pointer, which `git lfs pull` replaces",
    rb"model_checkpoint_path": "only names a checkpoint, so give the folder that it is in",
}


def first_bytes(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(HEAD_BYTES)


def kind_of(head: bytes) -> Kind | None:
    kinds = (kind for kind, mark in _SIGNATURES.items() if re.match(mark, head, re.DOTALL))
    return next(kinds, None)


def foreign(head: bytes) -> WeightsError:
    known = (what for mark, what in _LOOKALIKES.items() if re.match(mark, head))
    what = next(known, f"starts with {head[:12]!r}")
    return WeightsError(f"This is not a weights file: it {what}. {UNDERSTOOD}")


def pickled() -> WeightsError:
    return WeightsError(
        "This is a pickle, as PyTorch's .pt, .pth and .bin files are. Reading one can run code, "
        "so it is not read. Convert it to safetensors: safetensors.torch.save_file("
        "torch.load(FILE, weights_only=True), 'model.safetensors')"
    )

"""Open whatever holds weights, and hand it to the reader for its content."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from towerwatch_worker.limits import in_force
from towerwatch_worker.weights.choice import Candidate, choose, find_on_disk
from towerwatch_worker.weights.containers import Member, archive_members
from towerwatch_worker.weights.hdf5_files import open_hdf5
from towerwatch_worker.weights.safetensors_files import open_safetensors
from towerwatch_worker.weights.signatures import Kind, foreign, pickled
from towerwatch_worker.weights.stored import Weights, WeightsError
from towerwatch_worker.weights.tensorflow_files import open_checkpoint

_KERAS_WEIGHTS, _KERAS_CONFIG = "model.weights.h5", "config.json"
_LARGEST_CONFIG = 32 << 20
_DEEPEST = 2
"""An archive may hold a `.keras` file, which is an archive too."""


@contextmanager
def open_weights(path: Path, scratch: Path | None = None) -> Iterator[Weights]:
    """`path` is as for `find_on_disk`. An archive's weights are unpacked under `scratch`."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=scratch)))
        found = find_on_disk(path)
        weights = _open(found, folder, stack, depth=0)
        if not weights.tensors:
            raise WeightsError("The file holds no tensors.")
        for name, tensor in weights.tensors.items():
            if (size := math.prod(tensor.shape)) > in_force().model_parameters:
                limit = in_force().stated("model_parameters")
                raise WeightsError(f"{name} declares {size:,} values. {limit}")
        yield replace(weights, member=found.name) if path.is_dir() else weights


def _open(found: Candidate, scratch: Path, stack: ExitStack, depth: int) -> Weights:
    main, *data = _placed([found.main, *found.data], scratch)
    match found.main.kind:
        case Kind.CHECKPOINT_INDEX if not data:
            raise WeightsError(
                "This is only the index of a TensorFlow checkpoint. Its values are in the .data "
                "files: give them with it, in one folder, zip or tar."
            )
        case Kind.CHECKPOINT_INDEX | Kind.SINGLE_CHECKPOINT:
            return stack.enter_context(open_checkpoint(main, data))
        case Kind.HDF5:
            return stack.enter_context(open_hdf5(main))
        case Kind.SAFETENSORS:
            return stack.enter_context(open_safetensors(main))
        case Kind.ZIP | Kind.TAR if depth < _DEEPEST:
            return _open_archive(main, scratch, stack, depth)
        case Kind.PICKLE:
            raise pickled()
    raise foreign(found.main.head)


def _open_archive(file: Path, scratch: Path, stack: ExitStack, depth: int) -> Weights:
    members = stack.enter_context(archive_members(file))
    by_name = {member.name: member for member in members}
    if _KERAS_WEIGHTS in by_name and _KERAS_CONFIG in by_name:
        (weights,) = _placed([by_name[_KERAS_WEIGHTS]], scratch)
        return stack.enter_context(open_hdf5(weights, _plain_json(by_name[_KERAS_CONFIG])))
    found = choose(members)
    return replace(_open(found, scratch, stack, depth + 1), member=found.name)


def _placed(members: Sequence[Member], scratch: Path) -> list[Path]:
    folder = Path(mkdtemp(dir=scratch))
    return [member.place(folder / str(number)) for number, member in enumerate(members)]


def _plain_json(member: Member) -> object:
    try:
        return json.loads(member.text(_LARGEST_CONFIG))
    except (RecursionError, ValueError):
        return None  # It gives nothing but names, which the weights can do without.

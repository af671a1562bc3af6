"""Find the files that make up one set of weights, among all that a folder or an archive holds."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from towerwatch_worker.weights.containers import Member, folder_members, member_at
from towerwatch_worker.weights.signatures import UNDERSTOOD, Kind, pickled
from towerwatch_worker.weights.stored import WeightsError, some

_PART = re.compile(r"\.(index|meta|data-\d{5}-of-\d{5})$")
_STEP = re.compile(r"[-_](\d+)(\.ckpt)?$")
_LATEST = re.compile(r'^model_checkpoint_path:\s*"(.*)"', re.MULTILINE)
_CHECKPOINTS = (Kind.SINGLE_CHECKPOINT, Kind.CHECKPOINT_INDEX)


@dataclass(frozen=True)
class Candidate:
    name: str
    """The file's, or the prefix of an index and its data."""
    main: Member
    data: Sequence[Member] = ()


def find_on_disk(path: Path) -> Candidate:
    """`path` is a file, a folder, or a TensorFlow checkpoint's prefix or any of its files."""
    if path.is_dir():
        return choose(folder_members(path))
    prefix = _PART.sub("", path.name)
    if path.with_name(f"{prefix}.index").is_file():
        parts = [file for file in path.parent.iterdir() if _PART.sub("", file.name) == prefix]
        index = member_at(path.with_name(f"{prefix}.index"), f"{prefix}.index")
        return _bundle(index, [member_at(file, file.name) for file in parts if file.is_file()])
    return Candidate(path.name, member_at(path, path.name))


def choose(members: Sequence[Member]) -> Candidate:
    """The only one, else the one that a `checkpoint` file names, else that of the highest step."""
    found = {_name_of(member): member for member in members if _holds_weights(member)}
    if not found:
        raise _nothing_among(members)
    names = [*found] if len(found) == 1 else _named_latest(found, members) or _highest_step(found)
    if len(names) != 1:
        raise WeightsError(
            f"There are several sets of weights: {some(sorted(found))}. Give one of them."
        )
    main = found[names[0]]
    return _bundle(main, members) if main.name != names[0] else Candidate(main.name, main)


def _name_of(member: Member) -> str:
    is_index = member.kind is Kind.CHECKPOINT_INDEX
    return member.name.removesuffix(".index") if is_index else member.name


def _holds_weights(member: Member) -> bool:
    if member.kind is Kind.ZIP:
        return member.name.endswith(".keras")
    is_raw_data = ".data-" in member.name and _PART.search(member.name)  # It can start any way.
    return not is_raw_data and member.kind in (*_CHECKPOINTS, Kind.HDF5, Kind.SAFETENSORS)


def _named_latest(found: dict[str, Member], members: Sequence[Member]) -> list[str]:
    states = [member for member in members if posixpath.basename(member.name) == "checkpoint"]
    outermost = min((state.name.count("/") for state in states), default=0)
    names = []
    for state in states:
        if state.name.count("/") == outermost and (latest := _LATEST.search(state.text(1 << 16))):
            # The path is often absolute, and from the machine that trained.
            file = re.split(r"[/\\]", latest[1])[-1]
            names.append(posixpath.join(posixpath.dirname(state.name), file))
    return [name for name in names if name in found]


def _highest_step(found: dict[str, Member]) -> list[str]:
    steps = {
        name: int(step[1])
        for name, member in found.items()
        if member.kind in _CHECKPOINTS and (step := _STEP.search(name))
    }
    return [name for name, step in steps.items() if step == max(steps.values())]


def _bundle(index: Member, members: Sequence[Member]) -> Candidate:
    prefix = index.name.removesuffix(".index")
    shard = re.compile(re.escape(prefix) + r"\.data-\d{5}-of-(\d{5})")
    data = {member.name: member for member in members if shard.fullmatch(member.name)}
    count = max([1, *(int(name[-5:]) for name in data)])
    wanted = [f"{prefix}.data-{number:05}-of-{count:05}" for number in range(count)]
    if absent := [name for name in wanted if name not in data]:
        raise WeightsError(f"The checkpoint {prefix} lacks its values: there is no {absent[0]}.")
    return Candidate(prefix, index, [data[name] for name in wanted])


def _nothing_among(members: Sequence[Member]) -> WeightsError:
    names = [member.name for member in members]
    if any(name.endswith((".pkl", ".pt", ".pth", "pytorch_model.bin")) for name in names):
        return pickled()
    found = f"only {some(sorted(names))}" if names else "nor any file"
    return WeightsError(f"There are no weights in it, {found}. {UNDERSTOOD}")

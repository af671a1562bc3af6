"""Sort a tree of event files into runs."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from towerwatch.connection import TowerwatchError
from towerwatch_cli.exchange.source import SPLITS
from towerwatch_cli.output import remark

_HPARAMS_FOLDER = re.compile(r"\d{10}\.\d+")
"""PyTorch's `add_hparams` writes into a folder of the run that is named for the time."""


@dataclass(frozen=True)
class EventRun:
    place: Path
    name: str
    files: list[tuple[str, Path]]
    """Each with the prefix of its series' names. A folder's files are oldest first."""


def find_runs(root: Path) -> list[EventRun]:
    root = root.resolve(strict=True)
    if root.is_file():
        return [EventRun(root, root.parent.name, [("", root)])]
    folders = _event_files(root)
    if not folders:
        raise TowerwatchError(f"{root} holds no event files: none has `tfevents` in its name.")
    members: dict[Path, list[Path]] = defaultdict(list)
    for folder in folders:
        inside = folder != root and _is_part_of_parent(folder, folders)
        members[folder.parent if inside else folder].append(folder)
    return [
        EventRun(
            place.resolve(),
            root.name if place == root else place.relative_to(root).as_posix(),
            [(_prefix(part, place, parts), file) for part in parts for file in folders[part]],
        )
        for place, parts in sorted(members.items())
    ]


def _event_files(root: Path) -> dict[Path, list[Path]]:
    """Links are followed, after the real folders, and no folder is visited twice."""
    found, seen, starts = {}, set(), [root]
    for start in starts:
        for top, subfolders, names in os.walk(start, onerror=_unreadable):
            folder = Path(top)
            if folder.resolve() in seen:
                subfolders.clear()
                continue
            seen.add(folder.resolve())
            subfolders[:] = sorted(name for name in subfolders if not _is_litter(name))
            starts += [folder / name for name in subfolders if (folder / name).is_symlink()]
            if files := sorted(name for name in names if _is_event_file(name)):
                found[folder] = [folder / name for name in files]
    return found


def _unreadable(error: OSError) -> None:
    remark(f"{error.filename} is left out: {error.strerror}.")


def _is_litter(name: str) -> bool:
    return name in ("__MACOSX", ".ipynb_checkpoints", ".git")


def _is_event_file(name: str) -> bool:
    """Hidden ones are macOS's `._` files, or rsync's unfinished copies."""
    return "tfevents" in name and not name.startswith(".") and not name.endswith(".profile-empty")


def _is_part_of_parent(folder: Path, folders: dict[Path, list[Path]]) -> bool:
    if _HPARAMS_FOLDER.fullmatch(folder.name) and folder.parent in folders:
        # Several of them are the trials of a search, each with params of its own.
        siblings = (other.name for other in folders if other.parent == folder.parent)
        return sum(bool(_HPARAMS_FOLDER.fullmatch(name)) for name in siblings) == 1
    return folder.name.lower() in SPLITS


def _prefix(folder: Path, place: Path, parts: list[Path]) -> str:
    split = SPLITS.get(folder.name.lower())
    if folder == place or split is None:
        return ""
    rivals = [part for part in parts if part != place and SPLITS.get(part.name.lower()) == split]
    return f"{split if len(rivals) == 1 else folder.name}/"

"""Find, from names alone, which folders only wrap, which are splits and which are classes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from towerwatch.wire.datasets import Split
from towerwatch_worker.importers.members import Name, is_hidden
from towerwatch_worker.importers.split_names import split_named


@dataclass
class _Folder:
    name: Name
    pictures: int = 0
    """Those that lie directly in it."""
    children: dict[str, "_Folder"] = field(default_factory=dict)

    @property
    def visible(self) -> dict[str, "_Folder"]:
        return {part: child for part, child in self.children.items() if not is_hidden(part)}

    @property
    def only_child(self) -> "_Folder | None":
        # A hidden folder can wrap everything, as in `.keras/datasets/flowers`.
        candidates = self.visible or ({} if self.pictures else self.children)
        return next(iter(candidates.values())) if len(candidates) == 1 else None


@dataclass(frozen=True)
class Layout:
    root: Name
    """The wrapping folders, which are no part of an example's source."""
    class_parents: dict[Name, Split]
    """The folders whose sub-folders are classes."""
    doubtful: list[Name] = field(default_factory=list)
    """Folders that are read as classes, but look as if they were meant to divide the data."""


def find_layout(pictures: Iterable[Name]) -> Layout:
    root = _tree(pictures)
    while inner := root.only_child:
        root = inner
    splits = _split_folders(root)
    if splits:
        return Layout(root.name, _class_parents(splits))
    alone_in_train = root.name and split_named(root.name[-1]) == "train"
    doubtful = sorted(folder.name for folder in root.visible.values() if _hints_at_splits(folder))
    return Layout(root.name[:-1] if alone_in_train else root.name, {root.name: "train"}, doubtful)


def _tree(pictures: Iterable[Name]) -> _Folder:
    top = _Folder(())
    for name in pictures:
        folder = top
        for part in name[:-1]:
            if part not in folder.children:
                folder.children[part] = _Folder((*folder.name, part))
            folder = folder.children[part]
        folder.pictures += 1
    return top


def _split_folders(root: _Folder) -> list[tuple[_Folder, Split]]:
    """Empty where the names are classes: `train` can stand beside `bus`, `valid` beside `void`."""
    named = [(folder, split_named(part)) for part, folder in root.visible.items()]
    splits = [(folder, split) for folder, split in named if split]
    others = [folder for folder, split in named if not split]
    if not others:
        return splits
    trains = [folder for folder, split in splits if split == "train" and folder.visible]
    if trains and len(splits) > 1:
        return splits
    # Class folders in `train`, beside loose pictures in the likes of `unlabelled`.
    holds_classes = any(len(train.visible) > 1 and not train.pictures for train in trains)
    return splits if holds_classes and not any(other.visible for other in others) else []


def _hints_at_splits(folder: _Folder) -> bool:
    """Such as `seg_train/cat`, or `cat/train` beside `cat/test`."""
    if folder.pictures:
        return False
    words = re.split(r"[\W\d_]+", folder.name[-1])
    inner = {split_named(part) for part in folder.visible} - {None}
    return len(inner) > 1 or any(split_named(word) == "train" for word in words)


def _class_parents(splits: list[tuple[_Folder, Split]]) -> dict[Name, Split]:
    """Look through wrapping inside the splits too, as in `train/train/cat` or `val/images/cat`."""
    wrapping = set()
    for folder, split in splits:
        inner = folder.only_child if split == "train" else None
        while inner and inner.visible:
            wrapping.add(inner.name[-1])
            inner = inner.only_child
    parents = {}
    for folder, split in splits:
        parent = folder
        while (inner := parent.only_child) and inner.visible:
            if inner.name[-1] not in wrapping and split_named(inner.name[-1]) != split:
                break
            parent = inner
        parents[parent.name] = split
    return parents

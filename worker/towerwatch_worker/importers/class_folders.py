"""Label pictures by the folders they lie in, and account for every file that is left out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from towerwatch.wire.datasets import DatasetProblem
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import LabelledPicture, classes_of, some_of
from towerwatch_worker.importers.folder_tree import Layout, find_layout, is_hidden
from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.members import Name, Rejection, format_name
from towerwatch_worker.importers.spool import Spooled

_PICTURE_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jpeg", ".jpg"),
    *(".png", ".tif", ".tiff", ".webp"),
)
_UNDERSTOOD = (
    "Two layouts are understood, inside any wrapping folders: a folder for each class "
    "(cat/1.jpg, dog/1.jpg), or such folders inside train and, if you have them, validation and "
    "test (train/cat/1.jpg, val/cat/2.jpg)."
)
_DOUBT = f"This folder and all in it is read as one class, which may not be meant. {_UNDERSTOOD}"
_UNLABELLED = Rejection("unlabelled", "It is not in a class folder.")
_OUTSIDE = Rejection("unsafe_name", "Its name leads out of the archive.")
_REPLACED = Rejection("repeated_name", "Different files have this name. The last one is used.")


@dataclass(frozen=True)
class Labelling:
    examples: list[LabelledPicture]
    problems: list[DatasetProblem]


def label_by_folders(inventory: Inventory) -> Labelling:
    # Broken pictures count too: a class of nothing else must not change how the rest is read.
    files = inventory.files
    layout = find_layout(name for name, file in files.items() if _meant_as_picture(name, file))
    doubts = [
        DatasetProblem(file=folder[-1], kind="doubtful_layout", message=_DOUBT)
        for folder in layout.doubtful
    ]
    labelling = Labelling([], doubts)
    for name in sorted(files):
        for outcome in _outcomes(name, inventory, layout):
            if isinstance(outcome, LabelledPicture):
                labelling.examples.append(outcome)
            else:
                source = format_name(_within(layout.root, name) or name)
                labelling.problems.append(
                    DatasetProblem(file=source, kind=outcome.kind, message=outcome.message)
                )
    return labelling


def require_classes(labelling: Labelling, inventory: Inventory) -> None:
    classes = classes_of(example for example in labelling.examples if example.split == "train")
    if len(classes) < 2:
        count = f"only the class {classes[0]!r}" if classes else "no class"
        raise JobError(
            f"Training needs at least 2 classes, and there is {count} to train on. "
            f"{_UNDERSTOOD} {_found(inventory)}"
        )


def _meant_as_picture(name: Name, file: Spooled | Rejection) -> bool:
    return isinstance(file, Spooled) or name[-1].lower().endswith(_PICTURE_SUFFIXES)


def _within(folder: Name, name: Name) -> Name:
    """The rest of a name inside a folder, or nothing if it lies elsewhere."""
    return name[len(folder) :] if name[: len(folder)] == folder else ()


def _outcomes(
    name: Name, inventory: Inventory, layout: Layout
) -> Iterator[LabelledPicture | Rejection]:
    file = inventory.files[name]
    source = _within(layout.root, name)
    if (source or name)[0] in ("..", "/"):
        yield _OUTSIDE
        return
    if any(is_hidden(part) for part in source or name):
        return
    if name in inventory.replaced:
        yield _REPLACED
    for parent, split in layout.class_parents.items():
        if len(key := _within(parent, name)) > 1:
            if isinstance(file, Spooled):
                yield LabelledPicture(format_name(source), format_name(key), key[0], split, file)
            else:
                yield file
            return
    if isinstance(file, Spooled):
        yield _UNLABELLED
    elif file.kind == "broken_link" or _meant_as_picture(name, file):
        yield file  # Anything else beside the class folders is a README or the like.


def _found(inventory: Inventory) -> str:
    readable = Counter(name[:-1] for name, f in inventory.files.items() if isinstance(f, Spooled))
    others = [name for name, file in inventory.files.items() if isinstance(file, Rejection)]
    found = []
    if readable:
        folders = (
            f"{format_name(name) or 'the top level'} ({n:,})" for name, n in readable.items()
        )
        found.append(f"pictures in {some_of(folders)}")
    if others:
        found.append(f"files that are no readable picture: {some_of(map(format_name, others))}")
    return f"Found instead: {'; and '.join(found) or 'no files'}."

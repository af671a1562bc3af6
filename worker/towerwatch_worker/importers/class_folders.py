"""Label pictures by the folders they lie in, and account for every file that is left out."""

from collections.abc import Iterator

from towerwatch.wire.datasets import DatasetProblem
from towerwatch_worker.importers.examples import LabelledPicture, Labelling
from towerwatch_worker.importers.folder_tree import Layout, find_layout
from towerwatch_worker.importers.inventory import REPLACED, Inventory
from towerwatch_worker.importers.members import (
    Name,
    Rejection,
    format_name,
    has_picture_suffix,
    is_hidden,
)
from towerwatch_worker.importers.refusals import UNDERSTOOD
from towerwatch_worker.importers.spool import Spooled

_DOUBT = f"This folder and all in it is read as one class, which may not be meant. {UNDERSTOOD}"
_UNLABELLED = Rejection("unlabelled", "It is not in a class folder.")
_OUTSIDE = Rejection("unsafe_name", "Its name leads out of the archive.")


def label_by_folders(inventory: Inventory) -> Labelling:
    layout = find_layout(inventory.files.pictures())
    doubts = [
        DatasetProblem(file=folder[-1], kind="doubtful_layout", message=_DOUBT)
        for folder in layout.doubtful
    ]
    labelling = Labelling.empty("folders", inventory.ledger)
    labelling.problems.extend(doubts)
    for name, file in inventory.files.items():
        for outcome in _outcomes(name, file, inventory, layout):
            if isinstance(outcome, LabelledPicture):
                labelling.examples.append(outcome)
            else:
                source = format_name(_within(layout.root, name) or name)
                labelling.problems.append(outcome.of(source))
    return labelling


def _within(folder: Name, name: Name) -> Name:
    """The rest of a name inside a folder, or nothing if it lies elsewhere."""
    return name[len(folder) :] if name[: len(folder)] == folder else ()


def _outcomes(
    name: Name, file: Spooled | Rejection, inventory: Inventory, layout: Layout
) -> Iterator[LabelledPicture | Rejection]:
    source = _within(layout.root, name)
    if (source or name)[0] in ("..", "/"):
        yield _OUTSIDE
        return
    if any(map(is_hidden, source or name)):
        return
    if name in inventory.replaced:
        yield REPLACED
    for parent, split in layout.class_parents.items():
        if len(key := _within(parent, name)) > 1:
            if isinstance(file, Spooled):
                yield LabelledPicture(format_name(source), format_name(key), key[0], split, file)
            else:
                yield file
            return
    if isinstance(file, Spooled):
        yield _UNLABELLED
    elif file.may_hide_pictures or has_picture_suffix(name):
        yield file  # Anything else beside the class folders is a README or the like.

"""Explain an import that cannot work: the layouts that are understood, and what was found."""

from collections import Counter

from towerwatch.wire.datasets import DatasetProblem, ImportOptions
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import Labelling, some_of
from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.members import format_name
from towerwatch_worker.importers.spool import Spooled

UNDERSTOOD_VOLUMES = (
    "Volumes can be NIfTI files in imagesTr and labelsTr (imagesTr/a.nii.gz, labelsTr/a.nii.gz); "
    "a folder for each case (a/t1.nii.gz, a/seg.nii.gz); or TFRecords with image_raw and "
    "label_raw, or with x and y."
)
UNDERSTOOD = (
    "These layouts are understood, inside any wrapping folders: a folder for each class "
    "(cat/1.jpg, dog/1.jpg); such folders inside train and, if you have them, validation and test "
    "(train/cat/1.jpg, val/cat/2.jpg); pictures with a CSV manifest that has a column of paths "
    "and one of labels; TFRecords, plain or gzip, with image/encoded and image/class/label or "
    f"with image and label. {UNDERSTOOD_VOLUMES}"
)
_REASONS_SHOWN = 3


def require_classes(labelling: Labelling, inventory: Inventory, options: ImportOptions) -> None:
    if labelling.is_trainable:
        return
    classes = labelling.examples.classes("train")
    count = f"only the class {classes[0]!r}" if classes else "no class"
    why = options.chosen_by
    chosen = f"Only one layout was tried, because of {why}. " if why else ""
    # The first problem of each kind is usually the cause, such as a manifest's missing column.
    firsts: dict[str, DatasetProblem] = {}
    for problem in labelling.problems:
        firsts.setdefault(problem.kind, problem)
    causes = list(firsts.values())
    raise JobError(
        f"Training needs at least 2 classes, and there is {count} to train on. {chosen}"
        f"{UNDERSTOOD} {_found(inventory)}"
        + "".join(f"\n{cause.file}: {cause.message[:500]}" for cause in causes[:_REASONS_SHOWN])
    )


def _found(inventory: Inventory) -> str:
    readable = Counter(name[:-1] for name, f in inventory.files.items() if isinstance(f, Spooled))
    folders = [f"{format_name(name) or 'the top level'} ({n:,})" for name, n in readable.items()]
    others = {name for name, _ in inventory.files.rejections()}
    records = inventory.records.counts
    others -= {*inventory.tables, *records}
    found = {
        "pictures in": folders,
        "TFRecords in": [f"{format_name(name)} ({n:,})" for name, n in records.items()],
        "the tables": list(map(format_name, inventory.tables)),
        "files that are no readable picture:": list(map(format_name, others)),
    }
    parts = [f"{what} {some_of(names)}" for what, names in found.items() if names]
    return f"Found instead: {'; and '.join(parts) or 'no files'}."

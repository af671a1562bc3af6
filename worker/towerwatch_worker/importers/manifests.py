"""Label pictures by the rows of manifests, and account for every row and picture left out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

from towerwatch.formats.csv_text import cell_at
from towerwatch.wire.datasets import DatasetProblem, Split
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import LabelledPicture, Labelling, some_of
from towerwatch_worker.importers.file_table import is_picture
from towerwatch_worker.importers.inventory import REPLACED, Inventory
from towerwatch_worker.importers.ledger import Ledger, name_key
from towerwatch_worker.importers.manifest_columns import Columns
from towerwatch_worker.importers.manifest_paths import Pictures, path_in
from towerwatch_worker.importers.members import Name, Rejection, common_folder, format_name
from towerwatch_worker.importers.split_names import (
    split_meant,
    split_named,
    split_of_folders,
    split_of_path,
)
from towerwatch_worker.importers.spool import Spooled

_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|NULL|NUM|DIV/0)!)")
_IS_VALID: dict[str, Split] = {
    "true": "validation",
    "1": "validation",
    "false": "train",
    "0": "train",
}
_UNLISTED = Rejection("unlabelled", "No usable row of the manifest names it.")


@dataclass(frozen=True)
class Manifest:
    name: Name
    columns: Columns
    encoding_is_guessed: bool


@dataclass(frozen=True, slots=True)
class _Entry:
    row: str
    picture: Name
    label: str
    split: Split


class _Entries:
    """The usable rows, in the ledger, by the picture that they name."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._table = ledger.new_table("picture, place, origin, label, split", key="picture, place")
        self._places = count()

    def add(self, entry: _Entry) -> None:
        row = (name_key(entry.picture), next(self._places), entry.row, entry.label, entry.split)
        self._ledger.execute(f"INSERT INTO {self._table} VALUES (?, ?, ?, ?, ?)", row)

    def naming(self, picture: Name) -> list[_Entry]:
        query = f"SELECT origin, label, split FROM {self._table} WHERE picture = ? ORDER BY place"
        rows = self._ledger.execute(query, (name_key(picture),))
        return [_Entry(row, picture, label, split) for row, label, split in rows]


def label_by_manifests(
    manifests: Sequence[Manifest], pictures: Pictures, inventory: Inventory
) -> Labelling:
    root = common_folder(chain((manifest.name for manifest in manifests), pictures))
    labelling = Labelling.empty("manifest", inventory.ledger)
    entries = _Entries(inventory.ledger)
    for manifest in manifests:
        for outcome in _entries(manifest, pictures, root):
            if isinstance(outcome, _Entry):
                entries.add(outcome)
            else:
                labelling.problems.append(outcome)
    for name, file in inventory.files.items():
        if not is_picture(name, file) or inventory.is_hidden(name):
            continue
        source, rows = format_name(name[len(root) :]), entries.naming(name)
        if name in inventory.replaced:
            labelling.problems.append(REPLACED.of(source))
        if not isinstance(file, Spooled) or not rows:
            labelling.problems.append((_UNLISTED if isinstance(file, Spooled) else file).of(source))
            continue
        first, *repeats = rows
        agreed = all((e.label, e.split) == (first.label, first.split) for e in repeats)
        labelling.problems.extend(_repeat(e, first, source, agreed=agreed) for e in repeats)
        if agreed:
            key = format_name(tuple(part for part in name[len(root) :] if not split_named(part)))
            labelling.examples.append(LabelledPicture(source, key, first.label, first.split, file))
    labelling.problems.extend(
        file.of(inventory.source(name))
        for name, file in inventory.files.rejections()
        if file.may_hide_pictures and name not in pictures
    )
    return labelling


def _entries(
    manifest: Manifest, pictures: Pictures, root: Name
) -> Iterator[_Entry | DatasetProblem]:
    columns, title = manifest.columns, format_name(manifest.name[len(root) :])
    paths = (path_in(cell_at(cells, columns.path)) for _, cells in columns.rows)
    shared = len(common_folder(path for path in paths if len(path) > 1))
    # Where only the held-out rows are marked, the blank ones are the training set.
    blank_is_unknown = columns.split is not None and any(
        split_meant(cell_at(cells, columns.split)) == "train" for _, cells in columns.rows
    )
    of_file = split_of_path(manifest.name[len(root) :])
    for number, cells in columns.rows:
        row, written = f"{title}, row {number}", cell_at(cells, columns.path)
        path = path_in(written)
        found = pictures.matching(path, manifest.name[:-1], shared) if path else []
        stated = _stated_split(columns, cells, row) if found else None
        if len(found) > 1 and (split := stated or of_file):
            found = [n for n in found if split_of_path(n[len(root) : -1]) == split] or found
        if fault := _fault_of(columns, cells, row) or _no_match(written, found, root):
            yield fault.of(row)
        elif stated is None and blank_is_unknown:
            yield Rejection("bad_row", f"{written} has no split, as other rows do.").of(row)
        else:
            in_folder = None if columns.split is not None else found[0][len(root) : -1]
            label = " ".join(cell_at(cells, columns.label).split())  # No-break spaces, too.
            folders = tuple(part for part in in_folder or () if part != label)
            split = stated or of_file or split_of_folders(folders) or "train"
            yield _Entry(row, found[0], label, split)


def _fault_of(columns: Columns, cells: list[str], row: str) -> Rejection | None:
    written, label = cell_at(cells, columns.path), cell_at(cells, columns.label)
    if "\n" in written or "\n" in label:
        raise JobError(
            f"In {row}, a path or label runs over several lines. Close or remove its quote."
        )
    if columns.header and len(cells) > len(columns.header):
        return Rejection(
            "bad_row",
            f"It has {len(cells)} cells, and the header {len(columns.header)}. "
            "Put quotes round a cell that holds the delimiter.",
        )
    if not written:
        return Rejection("bad_row", "It names no file.")
    if not label or _SPREADSHEET_ERROR.fullmatch(label):
        return Rejection("bad_row", f"{written} has no label.")
    return None


def _no_match(written: str, found: list[Name], root: Name) -> Rejection | None:
    if not found:
        return Rejection("missing_file", f"There is no picture {written}.")
    if len(found) > 1:
        names = some_of(format_name(name[len(root) :]) for name in found)
        return Rejection("ambiguous_file", f"{written} could be any of {names}.")
    return None


def _stated_split(columns: Columns, cells: list[str], row: str) -> Split | None:
    if not (word := cell_at(cells, columns.split)):
        return None
    flag = _IS_VALID.get(word.casefold()) if columns.split_is_flag else None
    if split := split_meant(word) or flag:
        return split
    raise JobError(
        f"In {row}, the split is {word!r}. Write train, validation or test, or remove the column."
    )


def _repeat(entry: _Entry, first: _Entry, source: str, *, agreed: bool) -> DatasetProblem:
    if agreed:
        return Rejection("repeated_row", f"{first.row} names {source} too.").of(entry.row)
    return Rejection(
        "conflicting_rows",
        f"{source} is {entry.label!r} in {entry.split} here, and {first.label!r} in {first.split} "
        f"in {first.row}. The picture is left out.",
    ).of(entry.row)

"""Find the manifests among a data set's tables, and say why each of the others is not one."""

from dataclasses import dataclass

from towerwatch.formats import csv_text
from towerwatch.wire.datasets import ImportOptions
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import some_of
from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.manifest_columns import (
    NoManifestError,
    UnclearError,
    find_columns,
)
from towerwatch_worker.importers.manifest_paths import Pictures
from towerwatch_worker.importers.manifests import Manifest
from towerwatch_worker.importers.members import Name, common_folder, format_name, parse_name
from towerwatch_worker.importers.split_names import split_of_path
from towerwatch_worker.importers.spool import Spool

_WORKBOOKS = (".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class Search:
    manifests: list[Manifest]
    unused: dict[Name, str]
    """The other tables, each with the rest of a sentence that starts with its name."""


def find_manifests(
    inventory: Inventory, pictures: Pictures, spool: Spool, options: ImportOptions, *, needed: bool
) -> Search:
    search = Search([], {})
    for name in _candidates(inventory, options.manifest):
        if name not in inventory.tables:
            search.unused[name] = "is a workbook, which is not read. Save it as CSV"
        elif "submission" in name[-1].casefold() and not options.manifest:
            search.unused[name] = "is taken for a competition's sample, with made-up labels"
        else:
            table = inventory.tables[name]
            text, guessed = csv_text.decode(spool.read(table.offset, table.length))
            try:
                columns = find_columns(text, name[:-1], pictures, options, needed=needed)
                search.manifests.append(Manifest(name, columns, guessed))
            except UnclearError as error:
                raise JobError(f"{format_name(name)} {error}.") from error
            except NoManifestError as error:
                search.unused[name] = str(error)
    return search


def require_one_per_split(manifests: list[Manifest]) -> None:
    root = common_folder([manifest.name for manifest in manifests])
    splits = [split_of_path(manifest.name[len(root) :]) for manifest in manifests]
    if len(manifests) > 1 and (None in splits or len(set(splits)) < len(splits)):
        raise JobError(
            f"Several tables label the pictures: {some_of(format_name(m.name) for m in manifests)}"
            ". Set manifest to the one that is meant, or name each for its split, as in train.csv "
            "and val.csv. To read class folders instead, set layout to `folders`."
        )


def _candidates(inventory: Inventory, asked: str | None) -> list[Name]:
    workbooks = (
        name for name, _ in inventory.files.rejections() if name[-1].lower().endswith(_WORKBOOKS)
    )
    names = sorted([*inventory.tables, *workbooks])
    if asked is None:
        return [name for name in names if not inventory.is_hidden(name)]
    ending = parse_name(asked)
    found = [ending] if ending in names else [n for n in names if n[-len(ending) :] == ending]
    if len(found) != 1:
        there = some_of(map(format_name, found or names)) or "none"
        raise JobError(f"The manifest {asked!r} is not exactly one of the tables here: {there}.")
    return found

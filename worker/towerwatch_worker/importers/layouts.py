"""Decide where the labels come from. Where the files can be read in two ways, ask."""

from dataclasses import replace

from towerwatch.wire.datasets import ImportOptions
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.class_folders import label_by_folders
from towerwatch_worker.importers.examples import Labelling, some_of
from towerwatch_worker.importers.findings import doubtful_labels
from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.manifest_paths import Pictures
from towerwatch_worker.importers.manifest_search import find_manifests, require_one_per_split
from towerwatch_worker.importers.manifests import Manifest, label_by_manifests
from towerwatch_worker.importers.members import Name, Rejection, format_name
from towerwatch_worker.importers.problems import ProblemList
from towerwatch_worker.importers.records import label_by_records
from towerwatch_worker.importers.spool import Spool

_GUESSED = Rejection(
    "guessed_encoding",
    "It is not UTF-8, so it was read as Windows-1252. If accents look wrong, save it as CSV UTF-8.",
)


def label(inventory: Inventory, spool: Spool, options: ImportOptions) -> Labelling:
    if options.chosen_layout == "folders":
        return label_by_folders(inventory)
    if options.chosen_layout == "records":
        return label_by_records(inventory, options.classes)
    loose = _by_manifest_or_folders(inventory, spool, options)
    if options.chosen_layout or not inventory.records.counts:
        return loose
    records = label_by_records(inventory, None)
    if not loose.is_trainable:
        return records
    if records.examples:
        raise JobError(
            f"There are {len(records.examples):,} labelled pictures in TFRecords, and "
            f"{len(loose.examples):,} outside them. Set layout to `records` or to `{loose.layout}`."
        )
    return loose


def _by_manifest_or_folders(
    inventory: Inventory, spool: Spool, options: ImportOptions
) -> Labelling:
    pictures = Pictures(inventory)
    insisted = options.chosen_layout == "manifest"
    folders = (
        Labelling.empty("manifest", inventory.ledger) if insisted else label_by_folders(inventory)
    )
    search = find_manifests(inventory, pictures, spool, options, needed=not folders.is_trainable)
    manifests = []
    for manifest in search.manifests:
        # Beside class folders, `file,photographer` is no list of labels.
        if folders.is_trainable and manifest.columns.label_is_guessed:
            alone = label_by_manifests([manifest], pictures, inventory)
            if _disagreement(alone, folders):
                search.unused[manifest.name] = "has no column `label`. Set label_column to use it"
                continue
        manifests.append(manifest)

    labelling = folders
    if manifests:
        require_one_per_split(manifests)
        labelling = label_by_manifests(manifests, pictures, inventory)
        if folders.is_trainable:
            _require_agreement(labelling, folders, manifests)
        labelling.problems.extend(doubtful_labels(labelling.examples))
        guessed = (manifest.name for manifest in manifests if manifest.encoding_is_guessed)
        labelling.problems.extend(_GUESSED.of(inventory.source(name)) for name in guessed)
    return _with_unused(labelling, search.unused, inventory)


def _with_unused(labelling: Labelling, tables: dict[Name, str], inventory: Inventory) -> Labelling:
    """These come first, unless they are listed already."""
    if not tables:
        return labelling
    reasons = {inventory.source(name): reason for name, reason in tables.items()}
    for problem in labelling.problems:
        reasons.pop(problem.file, None)
    unused = (Rejection("unused_table", f"It {why}.").of(table) for table, why in reasons.items())
    problems = ProblemList(inventory.ledger, unused)
    problems.extend(labelling.problems)
    return replace(labelling, problems=problems)


def _require_agreement(rows: Labelling, folders: Labelling, manifests: list[Manifest]) -> None:
    if difference := _disagreement(rows, folders):
        names = some_of(format_name(manifest.name) for manifest in manifests)
        raise JobError(
            f"Both the folders and {names} could give the labels, and they differ: {difference}. "
            "Set layout to `manifest` or to `folders`."
        )


def _disagreement(rows: Labelling, folders: Labelling) -> str | None:
    # Links make one stored picture of several files, so it can be in several folders.
    differing = rows.examples.ledger.execute(f"""
        SELECT listed.source, min(filed.label), listed.label
        FROM {rows.examples.table} AS listed JOIN {folders.examples.table} AS filed USING (start)
        GROUP BY listed.rowid HAVING NOT max(filed.label = listed.label)
        ORDER BY listed.rowid LIMIT 1
    """).fetchone()
    if differing:
        source, folder, label = differing
        return f"{source} is in {folder!r}, and labelled {label!r}"
    if len(rows.examples) <= len(folders.examples) / 2:
        return f"the rows cover {len(rows.examples):,} of {len(folders.examples):,} pictures"
    return None

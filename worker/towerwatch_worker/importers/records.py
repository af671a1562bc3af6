"""Label the pictures in TFRecord files, and account for every record and shard that is lost."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from towerwatch.wire.datasets import DatasetProblem
from towerwatch_worker.importers.examples import LabelledPicture, Labelling
from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.members import Name, Rejection, common_folder, format_name
from towerwatch_worker.importers.record_classes import name_classes
from towerwatch_worker.importers.record_members import WHOLE
from towerwatch_worker.importers.split_names import split_of_path
from towerwatch_worker.importers.spool import Spooled

_SHARD = re.compile(r"(.*?)(\d{1,6})-of-(\d{1,6})(\D.*|)")
_RECORDS_NAME = re.compile(r"\.(tf)?rec(ord)?s?(\.gz)?$|\d-of-\d+(\.gz)?$", re.IGNORECASE)
_NO_RECORDS = Rejection("broken_records", "It is empty, a link, or does not start as TFRecords do.")
NO_SPLIT = Rejection(
    "doubtful_layout", "Its name gives no single split, so it is read as training data."
)


def label_by_records(inventory: Inventory, classes: Sequence[str] | None) -> Labelling:
    files = sorted(name for name in inventory.records.counts if not inventory.is_hidden(name))
    root = common_folder(files)
    labels = {label for name in files for label in inventory.records.labels(name)}
    names, doubts = name_classes(labels, classes)
    labelling = Labelling.empty("records", inventory.ledger, list(names.values()))
    problems = labelling.problems
    problems.extend(chain(lost_files(inventory), missing_shards(inventory, files), doubts))
    is_unique = _unique_sources(inventory, files)
    splits = {name: split_of_path(name[len(root) :]) for name in files}
    for name, split in splits.items():
        file = format_name(name[len(root) :])
        if split is None and any(splits.values()):
            problems.append(NO_SPLIT.of(file))
        for tag, picture in inventory.records.of(name):
            place = f"{file}, record {tag.number}"
            if not isinstance(picture, Spooled):
                problems.append(picture.of(f"{place} ({tag.source})" if tag.source else place))
                continue
            if tag.source and is_unique(tag.source):
                source = key = tag.source
            else:
                source = f"{tag.source} ({place})" if tag.source else place
                # Not its place, which changes whenever the records are shuffled and written again.
                key = picture.pixels.digest.hex()
            labelling.examples.append(
                LabelledPicture(source, key, names[tag.label], split or "train", picture)
            )
    return labelling


def _unique_sources(inventory: Inventory, files: list[Name]) -> Callable[[str], bool]:
    """A test of whether only one record of these files has a source."""
    ledger, table = inventory.ledger, inventory.ledger.new_table("source, uses", key="source")
    ledger.executemany(
        f"INSERT INTO {table} VALUES (?, 1) ON CONFLICT (source) DO UPDATE SET uses = uses + 1",
        ((source,) for name in files for source in inventory.records.sources(name)),
    )
    query = f"SELECT 1 FROM {table} WHERE source = ? AND uses = 1"
    return lambda source: ledger.execute(query, (source,)).fetchone() is not None


def lost_files(inventory: Inventory) -> Iterator[DatasetProblem]:
    for name, file in inventory.files.rejections():
        if inventory.is_hidden(name):
            continue
        if name in inventory.records.counts:
            if file != WHOLE:
                yield file.of(inventory.source(name))
        elif file.kind != "not_a_picture":
            yield file.of(inventory.source(name))
        elif file == WHOLE or _RECORDS_NAME.search(name[-1]):
            yield _NO_RECORDS.of(inventory.source(name))


def missing_shards(inventory: Inventory, files: list[Name]) -> Iterator[DatasetProblem]:
    sets: dict[tuple[Name, int], set[int]] = defaultdict(set)
    for name in files:
        if match := _SHARD.fullmatch(name[-1]):
            pattern = (*name[:-1], f"{match[1]}*-of-{match[3]}{match[4]}")
            sets[pattern, int(match[3])].add(int(match[2]))
    for (pattern, total), numbers in sets.items():
        if len(numbers) < total:
            first = 1 if total in numbers else 0
            absent = next(n for n in range(first, first + total) if n not in numbers)
            message = f"Only {len(numbers):,} of {total:,} were read. Number {absent} was not."
            yield Rejection("missing_shard", message).of(inventory.source(pattern))

"""Label the pictures in TFRecord files, and account for every record and shard that is lost."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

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
_NO_SPLIT = Rejection(
    "doubtful_layout", "Its name gives no single split, so it is read as training data."
)


def label_by_records(inventory: Inventory, classes: Sequence[str] | None) -> Labelling:
    files = sorted(name for name in inventory.records if not inventory.is_hidden(name))
    root = common_folder(files)
    tags = [tag for name in files for tag, _ in inventory.records[name] if tag.label is not None]
    names, doubts = name_classes(tags, classes)
    problems = [*_lost_files(inventory), *_missing_shards(inventory, files), *doubts]
    labelling = Labelling("records", [], problems, list(names.values()))
    uses = Counter(tag.source for tag in tags)
    splits = {name: split_of_path(name[len(root) :]) for name in files}
    for name, split in splits.items():
        file = format_name(name[len(root) :])
        if split is None and any(splits.values()):
            problems.append(_NO_SPLIT.of(file))
        for tag, picture in inventory.records[name]:
            place = f"{file}, record {tag.number}"
            if not isinstance(picture, Spooled):
                problems.append(picture.of(f"{place} ({tag.source})" if tag.source else place))
                continue
            source = tag.source or place
            if tag.source and uses[tag.source] > 1:
                source = f"{tag.source} ({place})"
            # Not its place, which changes whenever the records are shuffled and written again.
            key = (
                tag.source if tag.source and uses[tag.source] == 1 else picture.pixels.digest.hex()
            )
            labelling.examples.append(
                LabelledPicture(source, key, names[tag.label], split or "train", picture)
            )
    return labelling


def _lost_files(inventory: Inventory) -> Iterator[DatasetProblem]:
    for name in sorted(inventory.files):
        file = inventory.files[name]
        if isinstance(file, Spooled) or inventory.is_hidden(name):
            continue
        if name in inventory.records:
            if file != WHOLE:
                yield file.of(inventory.source(name))
        elif file.kind != "not_a_picture":
            yield file.of(inventory.source(name))
        elif file == WHOLE or _RECORDS_NAME.search(name[-1]):
            yield _NO_RECORDS.of(inventory.source(name))


def _missing_shards(inventory: Inventory, files: list[Name]) -> Iterator[DatasetProblem]:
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

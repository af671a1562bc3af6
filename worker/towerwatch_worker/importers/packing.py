"""Deal the examples into shards, mixed so that any one shard is a fair sample of its split."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from towerwatch.formats.dataset_index import DatasetIndex, IndexRow
from towerwatch.formats.shards import SHARD_HEADER
from towerwatch.wire.datasets import SPLITS
from towerwatch_worker.importers.examples import LabelledPicture, draw
from towerwatch_worker.importers.spool import Spool

_SMALLEST, _LARGEST = 256 << 10, 32 << 20
_SHARDS = 128
"""Eight of training's windows, so that a cache of a fifth of any set holds one and what is next."""

Shard = list[LabelledPicture]


def plan_shards(examples: Sequence[LabelledPicture], most_bytes: int | None = None) -> list[Shard]:
    """Each split gets shards of its own. Only a shard of one huge picture passes `most_bytes`."""
    if most_bytes is None:
        total = sum(example.picture.length for example in examples)
        most_bytes = min(max(total // _SHARDS, _SMALLEST), _LARGEST)
    shards: list[Shard] = []
    for split in SPLITS:
        members = (example for example in examples if example.split == split)
        room = 0
        for example in sorted(members, key=lambda e: (draw("order", e.source), e.source)):
            if example.picture.length > room:
                shards.append([])
                room = most_bytes - len(SHARD_HEADER)
            shards[-1].append(example)
            room -= example.picture.length
    return shards


def write_shard(path: Path, shard: Shard, spool: Spool) -> None:
    with path.open("wb") as file:
        file.write(SHARD_HEADER)
        file.writelines(spool.read(example.picture) for example in shard)


def index_of(shards: Sequence[Shard], classes: Sequence[str]) -> DatasetIndex:
    """In stored order, so that going through a split by index reads each shard once."""
    labels = {label: number for number, label in enumerate(classes)}

    def rows() -> Iterator[IndexRow]:
        for number, shard in enumerate(shards):
            offset = len(SHARD_HEADER)
            for example in shard:
                label, length = labels[example.label], example.picture.length
                yield IndexRow(example.source, example.split, label, number, offset, length)
                offset += length

    return DatasetIndex.of(list(rows()))

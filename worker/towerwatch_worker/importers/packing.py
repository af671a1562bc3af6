"""Deal the examples into shards, mixed so that any one shard is a fair sample of its split."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from towerwatch.formats.dataset_index import DatasetIndex, IndexRow
from towerwatch.formats.shards import SHARD_HEADER
from towerwatch.wire.datasets import SPLITS, DatasetFacts, Split
from towerwatch.wire.reports import BlobRef, Imported, ShardWritten
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.importers.examples import Examples, draw
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.importers.spool import Spool

PACKING_STARTS = 0.9
"""On the progress bar."""

_SMALLEST, _LARGEST = 256 << 10, 32 << 20
_SHARDS = 128
"""Eight of training's windows, so that a cache of a fifth of any set holds one and what is next."""


class _Packed(NamedTuple):
    source: str
    split: Split
    label: str
    start: int
    """Its place in the spool."""
    length: int
    digest: bytes
    truth: bytes | None
    subject: str | None


Shard = list[_Packed]


def store(
    examples: Examples,
    facts: DatasetFacts,
    context: JobContext,
    spool: Spool,
    reporter: Reporter,
) -> None:
    """Send the shards, and then the index with the facts, which ends the import."""
    path = context.scratch / "draft"
    labels = {label: number for number, label in enumerate(facts.classes)}
    files: list[BlobRef] = []

    def stored() -> Iterator[IndexRow]:
        done = 0
        for number, shard in enumerate(plan_shards(examples)):
            reporter.advance(PACKING_STARTS + (1 - PACKING_STARTS) * done / len(examples))
            write_shard(path, shard, spool)
            files.append(context.attach(path))
            context.send(ShardWritten(file=files[-1]))
            yield from index_rows(shard, number, labels)
            done += len(shard)

    DatasetIndex.of(stored()).write(path)
    context.send(Imported(facts=facts, index=context.attach(path), shards=files))


def plan_shards(examples: Examples, most_bytes: int | None = None) -> Iterator[Shard]:
    """Each split gets shards of its own. Only a shard of one huge picture passes `most_bytes`."""
    ledger = examples.ledger
    if most_bytes is None:
        (total,) = ledger.execute(f"SELECT sum(length) FROM {examples.table}").fetchone()
        most_bytes = min(max(total // _SHARDS, _SMALLEST), _LARGEST)
    ledger.create_function("draw", 2, draw)
    mixed = f"""
        SELECT source, split, label, start, length, digest, truth, subject FROM {examples.table}
        WHERE split = ? ORDER BY draw('order', source), source
    """
    for split in SPLITS:
        shard: Shard = []
        size = len(SHARD_HEADER)
        for example in map(_Packed._make, ledger.execute(mixed, (split,))):
            if shard and size + example.length > most_bytes:
                yield shard
                shard, size = [], len(SHARD_HEADER)
            shard.append(example)
            size += example.length
        if shard:
            yield shard


def write_shard(path: Path, shard: Shard, spool: Spool) -> None:
    with path.open("wb", buffering=_SMALLEST) as file:
        file.write(SHARD_HEADER)
        file.writelines(spool.read(example.start, example.length) for example in shard)


def index_rows(shard: Shard, number: int, labels: Mapping[str, int]) -> Iterator[IndexRow]:
    """In stored order, so that going through a split by index reads each shard once."""
    offset = len(SHARD_HEADER)
    for source, split, label, _, length, digest, truth, subject in shard:
        hashes = _hashed(digest + (truth or b"")), _hashed(subject.encode()) if subject else 0
        yield IndexRow(source, split, labels[label], number, offset, length, *hashes)
        offset += length


def _hashed(data: bytes) -> int:
    """Indexes of different releases are compared by it, so it cannot change."""
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "big")

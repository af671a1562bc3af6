"""An import, from the user's files to the last report."""

import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

from towerwatch.formats.dataset_index import DatasetIndex, IndexRow
from towerwatch.wire.datasets import DatasetFacts, ImportOptions
from towerwatch.wire.protocol import ImportJob
from towerwatch.wire.reports import BlobRef, Imported, ShardWritten
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.importers.conversion import ignore_pillows_remarks
from towerwatch_worker.importers.decoding import decode_members
from towerwatch_worker.importers.examples import Examples
from towerwatch_worker.importers.facts import facts_of, summary
from towerwatch_worker.importers.findings import duplicates, missing_classes
from towerwatch_worker.importers.inventory import Inventory, take_inventory
from towerwatch_worker.importers.layouts import label
from towerwatch_worker.importers.ledger import Ledger, open_ledger
from towerwatch_worker.importers.members import TABLE_SUFFIXES, Member, Name, parse_name
from towerwatch_worker.importers.packing import index_rows, plan_shards, write_shard
from towerwatch_worker.importers.problems import ProblemList
from towerwatch_worker.importers.record_members import labelled_only
from towerwatch_worker.importers.refusals import require_classes
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.importers.sources import open_source
from towerwatch_worker.importers.splitting import hold_out_validation
from towerwatch_worker.importers.spool import Spool

_READING = 0.9
"""The part of the progress bar that reading and decoding fill."""
_SPOOL_BUFFER = 1 << 20


def run_import(job: ImportJob, context: JobContext) -> None:
    reporter = Reporter(context)
    members, options = open_source(job, context, lambda done: reporter.advance(done * _READING))
    with (
        tempfile.TemporaryFile(buffering=_SPOOL_BUFFER, dir=context.scratch) as file,
        open_ledger(context.scratch) as ledger,
    ):
        spool = Spool(file)
        inventory = _read(labelled_only(members), options, context, spool, ledger)
        labelling = label(inventory, spool, options)
        # Sent first, because they are often the reason for a refusal below.
        reporter.problems(labelling.problems)
        require_classes(labelling, inventory)

        examples = labelling.examples
        hold_out_validation(examples, options.validation_fraction)
        findings = ProblemList(ledger, missing_classes(examples, labelling.classes))
        findings.extend(duplicates(examples))
        reporter.problems(findings)

        facts = facts_of(labelling, options.max_side)
        _store(examples, facts, context, spool, reporter)
        print(summary(facts, chain(labelling.problems, findings)))


def _read(
    members: Iterable[Member],
    options: ImportOptions,
    context: JobContext,
    spool: Spool,
    ledger: Ledger,
) -> Inventory:
    threads = context.devices.threads
    asked = parse_name(options.manifest or "")[-1:]

    def is_table(name: Name) -> bool:
        return name[-1].lower().endswith(TABLE_SUFFIXES) or name[-1:] == asked

    decoded = decode_members(members, spool, options.max_side, is_table, threads, context.stop)
    with warnings.catch_warnings(), closing(decoded):
        ignore_pillows_remarks()
        return take_inventory(decoded, ledger)


def _store(
    examples: Examples,
    facts: DatasetFacts,
    context: JobContext,
    spool: Spool,
    reporter: Reporter,
) -> None:
    path = context.scratch / "draft"
    labels = {label: number for number, label in enumerate(facts.classes)}
    files: list[BlobRef] = []

    def stored() -> Iterator[IndexRow]:
        done = 0
        for number, shard in enumerate(plan_shards(examples)):
            reporter.advance(_READING + (1 - _READING) * done / len(examples))
            write_shard(path, shard, spool)
            files.append(context.attach(path))
            context.send(ShardWritten(file=files[-1]))
            yield from index_rows(shard, number, labels)
            done += len(shard)

    DatasetIndex.of(stored()).write(path)
    context.send(Imported(facts=facts, index=context.attach(path), shards=files))

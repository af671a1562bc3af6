"""An import, from the user's files to the last report."""

import tempfile
import warnings
from collections.abc import Iterable, Sequence

from towerwatch.wire.datasets import DatasetFacts, ImportOptions
from towerwatch.wire.protocol import ImportJob
from towerwatch.wire.reports import Imported, ShardWritten
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.importers.decoding import decode_members
from towerwatch_worker.importers.examples import LabelledPicture
from towerwatch_worker.importers.facts import facts_of, summary
from towerwatch_worker.importers.findings import duplicates, missing_classes
from towerwatch_worker.importers.inventory import Inventory, take_inventory
from towerwatch_worker.importers.layouts import label
from towerwatch_worker.importers.members import TABLE_SUFFIXES, Member, Name, parse_name
from towerwatch_worker.importers.packing import index_of, plan_shards, write_shard
from towerwatch_worker.importers.record_members import labelled_only
from towerwatch_worker.importers.refusals import require_classes
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.importers.sources import open_source
from towerwatch_worker.importers.splitting import with_validation
from towerwatch_worker.importers.spool import Spool

_READING = 0.9
"""The part of the progress bar that reading and decoding fill."""


def run_import(job: ImportJob, context: JobContext) -> None:
    reporter = Reporter(context)
    members, options = open_source(job, context, lambda done: reporter.advance(done * _READING))
    with tempfile.TemporaryFile(dir=context.scratch) as file:
        spool = Spool(file)
        inventory = _read(labelled_only(members), options, context, spool)
        labelling = label(inventory, spool, options)
        # Sent first, because they are often the reason for a refusal below.
        reporter.problems(labelling.problems)
        require_classes(labelling, inventory)

        examples = with_validation(labelling.examples, options.validation_fraction)
        findings = [*missing_classes(examples, labelling.classes), *duplicates(examples)]
        reporter.problems(findings)

        facts = facts_of(examples, labelling, options.max_side)
        _store(examples, facts, context, spool, reporter)
    print(summary(facts, labelling.problems + findings))


def _read(
    members: Iterable[Member], options: ImportOptions, context: JobContext, spool: Spool
) -> Inventory:
    threads = context.devices.threads
    asked = parse_name(options.manifest or "")[-1:]

    def is_table(name: Name) -> bool:
        return name[-1].lower().endswith(TABLE_SUFFIXES) or name[-1:] == asked

    with warnings.catch_warnings():
        # Pillow's remarks on odd metadata name no file, and would fill the log.
        warnings.filterwarnings("ignore", module=r"PIL\.")
        return take_inventory(
            decode_members(members, spool, options.max_side, is_table, threads, context.stop)
        )


def _store(
    examples: Sequence[LabelledPicture],
    facts: DatasetFacts,
    context: JobContext,
    spool: Spool,
    reporter: Reporter,
) -> None:
    shards = plan_shards(examples)
    path = context.scratch / "draft"
    files = []
    for done, shard in enumerate(shards):
        reporter.advance(_READING + (1 - _READING) * done / len(shards))
        write_shard(path, shard, spool)
        files.append(context.attach(path))
        context.send(ShardWritten(file=files[-1]))
    index_of(shards, facts.classes).write(path)
    context.send(Imported(facts=facts, index=context.attach(path), shards=files))

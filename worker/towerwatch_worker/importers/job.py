"""An import, from the user's files to the last report."""

import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

from towerwatch.wire.datasets import DEFAULT_MAX_SIDE, ImportOptions
from towerwatch.wire.protocol import ImportJob
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.importers.conversion import ignore_pillows_remarks
from towerwatch_worker.importers.decoding import decode_members
from towerwatch_worker.importers.facts import facts_of, summary
from towerwatch_worker.importers.findings import duplicates, missing_classes
from towerwatch_worker.importers.inventory import Inventory, take_inventory
from towerwatch_worker.importers.kinds import belongs_to_volumes, kind_of
from towerwatch_worker.importers.layouts import label
from towerwatch_worker.importers.ledger import Ledger, open_ledger
from towerwatch_worker.importers.members import TABLE_SUFFIXES, Member, Name, parse_name
from towerwatch_worker.importers.packing import PACKING_STARTS, store
from towerwatch_worker.importers.problems import ProblemList
from towerwatch_worker.importers.record_members import labelled_only
from towerwatch_worker.importers.refusals import require_classes
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.importers.sources import open_source
from towerwatch_worker.importers.splitting import hold_out_validation
from towerwatch_worker.importers.spool import Spool
from towerwatch_worker.importers.subjects import hold_out_pictures_by_subject
from towerwatch_worker.importers.volumes.job import SURVEY_STARTS, import_volumes

_SPOOL_BUFFER = 1 << 20


def run_import(job: ImportJob, context: JobContext) -> None:
    reporter, share = Reporter(context), PACKING_STARTS

    def watched(members: Iterable[Member]) -> Iterator[Member]:
        nonlocal share
        for member in members:
            if share != SURVEY_STARTS and belongs_to_volumes(member):
                share = SURVEY_STARTS  # Scans are only copied at first, which is the least of it.
            yield member

    members, options = open_source(job, context, lambda done: reporter.advance(done * share))
    with (
        tempfile.TemporaryFile(buffering=_SPOOL_BUFFER, dir=context.scratch) as file,
        open_ledger(context.scratch) as ledger,
    ):
        spool = Spool(file)
        inventory = _read(watched(labelled_only(members)), options, context, spool, ledger)
        importer = import_volumes if kind_of(inventory, options) == "volumes" else _import_pictures
        importer(inventory, spool, options, context, reporter)


def _import_pictures(
    inventory: Inventory,
    spool: Spool,
    options: ImportOptions,
    context: JobContext,
    reporter: Reporter,
) -> None:
    labelling = label(inventory, spool, options)
    # Sent first, because they are often the reason for a refusal below.
    reporter.problems(labelling.problems)
    require_classes(labelling, inventory, options)

    examples, findings = labelling.examples, ProblemList(inventory.ledger)
    if options.group_pattern is None:
        hold_out_validation(examples, options.validation_fraction)
    else:
        findings.extend(hold_out_pictures_by_subject(examples, options))
    findings.extend(chain(missing_classes(examples, labelling.classes), duplicates(examples)))
    reporter.problems(findings)

    facts = facts_of(labelling, options.max_side or DEFAULT_MAX_SIDE)
    store(examples, facts, context, spool, reporter)
    print(summary(facts, chain(labelling.problems, findings)))


def _read(
    members: Iterable[Member],
    options: ImportOptions,
    context: JobContext,
    spool: Spool,
    ledger: Ledger,
) -> Inventory:
    threads, max_side = context.devices.threads, options.max_side or DEFAULT_MAX_SIDE
    asked = parse_name(options.manifest or "")[-1:]

    def is_table(name: Name) -> bool:
        return name[-1].lower().endswith(TABLE_SUFFIXES) or name[-1:] == asked

    decoded = decode_members(members, spool, max_side, is_table, threads, context.stop)
    with warnings.catch_warnings(), closing(decoded):
        ignore_pillows_remarks()
        return take_inventory(decoded, ledger)

"""An import of volumes, from the spooled files to the last report."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import TypeVar

from towerwatch.wire.datasets import ImportOptions, Split
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.importers.examples import Examples
from towerwatch_worker.importers.findings import duplicates
from towerwatch_worker.importers.inventory import Inventory
from towerwatch_worker.importers.packing import PACKING_STARTS, store
from towerwatch_worker.importers.problems import ProblemList
from towerwatch_worker.importers.reporting import Reporter
from towerwatch_worker.importers.spool import Spool
from towerwatch_worker.importers.volumes.candidates import Candidates, Report
from towerwatch_worker.importers.volumes.label_checks import declared_only, list_lone_values
from towerwatch_worker.importers.volumes.nifti_cases import nifti_cases
from towerwatch_worker.importers.volumes.nifti_files import NiftiFiles
from towerwatch_worker.importers.volumes.record_cases import record_cases
from towerwatch_worker.importers.volumes.settings import (
    median_spacing,
    modalities_of,
    stated_normalizations,
)
from towerwatch_worker.importers.volumes.sides import named_subjects, split_cases
from towerwatch_worker.importers.volumes.stored import (
    Plan,
    facts_of,
    missing_structures,
    store_case,
    summary,
)
from towerwatch_worker.importers.volumes.structures import find_structures
from towerwatch_worker.importers.volumes.survey import Survey, survey
from towerwatch_worker.volumes.limits import why_too_large

SURVEY_STARTS, _PREPARING_STARTS = 0.1, 0.3
"""On the progress bar."""
_MOST_THREADS = 2
"""Each holds a case in memory."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def import_volumes(
    inventory: Inventory,
    spool: Spool,
    options: ImportOptions,
    context: JobContext,
    reporter: Reporter,
) -> None:
    report, threads = Report(), min(context.devices.threads, _MOST_THREADS)
    try:
        found = _candidates(inventory, spool, options, report)
        plan, splits = _planned(found, options, threads, reporter, report)
    finally:  # They are often the reason for a refusal.
        reporter.problems(ProblemList(inventory.ledger, report.problems))

    work, span = partial(store_case, plan=plan, spool=spool), (_PREPARING_STARTS, PACKING_STARTS)
    cases = list(_each(work, list(splits), threads, reporter, span))
    facts, examples = facts_of(found, plan, cases, splits), Examples(inventory.ledger)
    named = named_subjects(found.cases, options)
    for case in cases:
        own = case.survey
        examples.append_case(
            own.case.source,
            facts.classes[0],
            splits[own],
            subject=named.get(own.case) or own.case.key,
            digest=own.digest,
            truth=bytes.fromhex(case.truth_digest),
            place=case.place,
        )
    findings = [*missing_structures(facts), *duplicates(examples, "image")]
    reporter.problems(findings)
    store(examples, facts, context, spool, reporter)
    print(summary(facts, chain(report.problems, findings)))


def _candidates(
    inventory: Inventory, spool: Spool, options: ImportOptions, report: Report
) -> Candidates:
    files = NiftiFiles(inventory, spool)
    layout = "records" if options.shape else "cases" if options.mask else options.layout
    if layout is None and inventory.volume_records and files.names:
        raise JobError(
            "There are volumes both in TFRecords and in NIfTI files. Set layout to `records`, or "
            "to `decathlon` or `cases`."
        )
    if layout == "records" or (layout is None and inventory.volume_records):
        return record_cases(inventory, spool, options, report)
    return nifti_cases(files, options, report)


def _planned(
    found: Candidates, options: ImportOptions, threads: int, reporter: Reporter, report: Report
) -> tuple[Plan, dict[Survey, Split]]:
    # What the names alone can refuse comes before the long reading.
    report.require_most(len(found.cases))
    subjects = named_subjects(found.cases, options)
    stated = stated_normalizations(found.channels.chosen, options)

    sampled = [n for n, kind in enumerate(stated) if kind == "ct" and not options.ct_window]
    work, surveys = partial(survey, label_map=options.label_map or {}, sampled=sampled), []
    for own, remarks in _each(
        work, found.cases, threads, reporter, (SURVEY_STARTS, _PREPARING_STARTS)
    ):
        surveys += [own] if own else []
        report.problems += remarks.problems
        report.losses += remarks.losses
    report.require_most(len(surveys))

    structures = find_structures(surveys, found.description, options, report)
    surveys = declared_only(surveys, structures, options, report)
    report.require_most(len(surveys))
    if not (options.classes or found.description.labels):
        list_lone_values(surveys, structures, report)

    splits = split_cases(surveys, subjects, options.validation_fraction, report)
    training = [own for own, split in splits.items() if split == "train"]
    class_of = structures.class_of
    if not any(class_of[value] for own in training for value in own.values):
        raise JobError(
            "The training cases' masks hold nothing but background, so there is nothing to learn. "
            "Check the masks, and label_map if it is set."
        )
    modalities = modalities_of(found.channels.chosen, stated, training, options)
    plan = Plan(structures, modalities, options.spacing or median_spacing(training))
    return plan, _within_limit(splits, plan, report)


def _within_limit(splits: dict[Survey, Split], plan: Plan, report: Report) -> dict[Survey, Split]:
    kept, counts = {}, (len(plan.modalities), len(plan.structures.names))
    for own, split in splits.items():
        if not (excess := why_too_large(plan.shape_of(own), *counts)):
            kept[own] = split
            continue
        message = (
            f"Resampled from {' x '.join(f'{mm:.4g}' for mm in own.spacing)} mm, it would be "
            f"{excess} Set a coarser spacing, or mend the file's units."
        )
        report.leave_out(own.case.image, "too_large", message)
    report.require_most(len(kept))
    if not {"train", "validation"} <= set(kept.values()):
        raise JobError(f"No case is left to train on, or to validate with.{report.causes()}")
    return kept


def _each(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    threads: int,
    reporter: Reporter,
    span: tuple[float, float],
) -> Iterator[_Result]:
    """In order. Nothing waits in the pool's queue, so a stop need only await the cases in hand."""
    running: deque[Future[_Result]] = deque()
    with ThreadPoolExecutor(threads, thread_name_prefix="case") as pool:
        for number, item in enumerate(items):
            if len(running) == threads:
                yield running.popleft().result()
            reporter.advance(span[0] + (span[1] - span[0]) * number / len(items))
            running.append(pool.submit(work, item))
        yield from (future.result() for future in running)

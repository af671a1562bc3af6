"""Give each case its split, by a hash of its subject."""

import re
from collections import defaultdict
from collections.abc import Sequence

from towerwatch.wire.datasets import ImportOptions, Split
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.subjects import (
    held_out_subjects,
    subject_of,
    subjects_across_splits,
)
from towerwatch_worker.importers.volumes.candidates import Candidate, Report
from towerwatch_worker.importers.volumes.survey import Survey

_BIDS_SUBJECT = re.compile(r"(?<![^\W_])sub-[^\W_]+")
_DOUBT = (
    "Cases in other folders have its name, and go to the same split. If the folders are the "
    "subjects instead, set group_pattern, as in `--group-pattern '^([^/]+)/'`."
)


def named_subjects(cases: Sequence[Candidate], options: ImportOptions) -> dict[Candidate, str]:
    """By the `group_pattern`, or without one for the cases that are named as in BIDS."""
    if options.group_pattern is not None:
        return {case: subject_of(case.names, options) for case in cases}
    found = {case: m[0] for case in cases if (m := _BIDS_SUBJECT.search("/".join(case.names)))}
    return found if len(set(found.values())) > 1 else {}


def split_cases(
    surveys: Sequence[Survey], named: dict[Candidate, str], fraction: float, report: Report
) -> dict[Survey, Split]:
    splits = {survey: survey.case.split for survey in surveys}
    training = [survey for survey in surveys if survey.case.split == "train"]
    is_given = "validation" in splits.values()
    if len(training) < (1 if is_given else 2):
        raise JobError(
            "A data set needs a case to train on and another to validate with, and "
            f"{len(training)} can be used for training. Add cases.{report.causes()}"
        )
    if not is_given:
        subjects = {s: named.get(s.case) or s.case.key or s.digest.hex() for s in training}
        if not named and len(set(subjects.values())) < 2:
            subjects = {survey: survey.case.source for survey in training}
        if doubtful := [s.case for s in training if s.case.is_key_doubtful and s.case not in named]:
            report.remark(doubtful[0].source, "doubtful_subject", _DOUBT)
        copies = defaultdict(set)
        for survey, subject in subjects.items():
            copies[survey.digest].add(subject)
        alike = {subject: {"case"} for subject in subjects.values()}
        held = held_out_subjects(alike, copies.values(), fraction)
        splits |= {survey: "validation" for survey in training if subjects[survey] in held}
    # A bare name says too little: given splits often number their cases from 1 each.
    known = {c: c.key for c in (s.case for s in surveys) if c.key and c.key not in c.names} | named
    rows = ((s.case.source, known[s.case], split) for s, split in splits.items() if s.case in known)
    report.problems.extend(subjects_across_splits(rows))
    return splits

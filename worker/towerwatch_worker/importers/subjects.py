"""Hold out whole subjects, so that validation never scores a person that training has seen."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from towerwatch.wire.datasets import SPLITS, DatasetProblem, ImportOptions, Split
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import Examples, draw
from towerwatch_worker.importers.splitting import last_held_out


def subject_of(names: Sequence[str], options: ImportOptions) -> str:
    """By the pattern, in the first of an example's names and paths that it matches."""
    assert options.group_pattern is not None
    pattern, size, name = options.group_pattern, options.group_size, names[0]
    match = next(filter(None, (re.search(pattern, one) for one in names)), None)
    if not (match and match[1]):
        raise JobError(
            f"group_pattern `{pattern}` finds no subject in {name!r}. Its first group must match "
            "a part of every name."
        )
    if size is None:
        return match[1]
    if not re.fullmatch(r"\d{1,100}", match[1]):
        raise JobError(
            f"group_size needs a number, and the first group of `{pattern}` finds {match[1]!r} "
            f"in {name!r}. Put only the digits in the group."
        )
    first = (int(match[1]) - 1) // size * size + 1
    return f"{first} to {first + size - 1}"


def held_out_subjects(
    labels: Mapping[str, set[str]], copies: Iterable[Iterable[str]], fraction: float
) -> set[str]:
    """`labels` has each subject's classes, and `copies` the subjects that share an example.

    Subjects with the same single class are drawn among themselves, so that a small class has some
    on each side.
    """
    if len(labels) < 2:
        raise JobError(
            f"All training examples are of one subject, {min(labels)!r}, which leaves none to "
            "validate with. Change group_pattern, or bring a validation folder of your own."
        )
    leaders = _leaders(labels, copies)
    if len(set(leaders.values())) < 2:  # Nothing but copies must be divided all the same.
        leaders = {subject: subject for subject in labels}
    joined: dict[str, set[str]] = defaultdict(set)
    for subject, leader in leaders.items():
        joined[leader] |= labels[subject]
    strata = defaultdict(list)
    for leader, own in joined.items():
        strata[min(own) if len(own) == 1 else None].append(leader)
    held = set()
    for stratum in [s for s in strata.values() if len(s) > 1] or [list(joined)]:
        limit = last_held_out(sorted(draw("split", leader) for leader in stratum), fraction)
        held |= {leader for leader in stratum if draw("split", leader) <= limit}
    return {subject for subject, leader in leaders.items() if leader in held}


def subjects_across_splits(rows: Iterable[tuple[str, str, Split]]) -> Iterator[DatasetProblem]:
    """From rows of source, subject and split: one problem for each further split of a subject."""
    firsts: dict[str, dict[Split, str]] = defaultdict(dict)
    for source, subject, split in rows:
        firsts[subject][split] = min(source, firsts[subject].get(split, source))
    for subject, sources in sorted(firsts.items()):
        first, *others = sorted(sources, key=SPLITS.index)
        for split in others:
            message = (
                f"It is in {split}, and its subject, {subject!r}, is also in {first} as "
                f"{sources[first]}. Move one of them, or the scores will flatter the model."
            )
            yield DatasetProblem(file=sources[split], kind="subject_across_splits", message=message)


def hold_out_pictures_by_subject(
    examples: Examples, options: ImportOptions
) -> Iterator[DatasetProblem]:
    ledger, table = examples.ledger, examples.table
    for example, source in ledger.execute(f"SELECT rowid, source FROM {table}"):
        subject = subject_of((source.rpartition("/")[2], source), options)
        ledger.execute(f"UPDATE {table} SET subject = ? WHERE rowid = ?", (subject, example))
    if not examples.classes("validation"):
        training = f"FROM {table} WHERE split = 'train'"
        labels, copies = defaultdict(set), defaultdict(set)
        for subject, label in ledger.execute(f"SELECT DISTINCT subject, label {training}"):
            labels[subject].add(label)
        repeated = f"SELECT digest {training} GROUP BY digest HAVING min(subject) != max(subject)"
        shared = f"SELECT subject, digest {training} AND digest IN ({repeated})"
        for subject, digest in ledger.execute(shared):
            copies[digest].add(subject)
        held = held_out_subjects(labels, copies.values(), options.validation_fraction)
        ledger.create_function("is_held_out", 1, held.__contains__)
        ledger.execute(f"""
            UPDATE {table} SET split = 'validation' WHERE split = 'train' AND is_held_out(subject)
        """)
    return subjects_across_splits(ledger.execute(f"SELECT source, subject, split FROM {table}"))


def _leaders(subjects: Iterable[str], copies: Iterable[Iterable[str]]) -> dict[str, str]:
    """For each subject, the first name among all that a chain of copies ties it to."""
    above = {subject: subject for subject in subjects}

    def top(subject: str) -> str:
        while above[subject] != subject:
            above[subject] = subject = above[above[subject]]
        return subject

    for tied in copies:
        tops = set(map(top, tied))
        above.update(dict.fromkeys(tops, min(tops)))
    return {subject: top(subject) for subject in above}

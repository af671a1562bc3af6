"""Apply the rules to a run as its reports come in, and bring its findings up to date."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from towerwatch.wire.findings import SEVERITIES, FindingKind
from towerwatch.wire.reports import Breakdown
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.findings import service
from towerwatch_server.findings.diagnosis import Diagnosis
from towerwatch_server.findings.gathering import gather
from towerwatch_server.findings.record import Record
from towerwatch_server.findings.rules import feed, labels, layers, progress, stability

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rule:
    check: Callable[[Record], Diagnosis | None]
    explained_by: tuple[FindingKind, ...] = ()
    """While one of these warns, this would only be its symptom."""
    lasts: bool = False
    """The evidence fades as training goes on, and the fault does not."""
    at_validation: bool = False


RULES: dict[FindingKind, Rule] = {
    "non_finite": Rule(stability.non_finite_validation),
    "diverging": Rule(stability.diverging),
    "dead_units": Rule(layers.dead_units),
    "vanishing_gradients": Rule(layers.vanishing_gradients, ("diverging", "dead_units")),
    "not_learning": Rule(progress.not_learning, ("diverging", "dead_units", "vanishing_gradients")),
    "overfitting": Rule(progress.overfitting, lasts=True),
    "ignored_class": Rule(
        labels.ignored_class, ("diverging", "dead_units", "not_learning"), at_validation=True
    ),
    "suspect_labels": Rule(labels.suspect_labels, ("diverging",), lasts=True),
    "input_bound": Rule(feed.input_bound),
}
"""Causes come before their symptoms."""


def diagnoses(record: Record) -> Iterator[tuple[FindingKind, Diagnosis | None]]:
    """Nothing is said of a symptom: it is neither raised nor cleared."""
    holding: set[FindingKind] = set()
    for kind, rule in RULES.items():
        if holding.isdisjoint(rule.explained_by) and (record.confusions or not rule.at_validation):
            found = rule.check(record)
            holding |= {kind} if found and found.severity != "info" else set()
            yield kind, found


def examine(tx: Tx, run: Row, step: int, *, validated: bool = False) -> None:
    with _never_in_the_way(run):
        _update(tx, run, gather(tx, run, step, validated=validated))


def examine_early_stop(tx: Tx, run: Row) -> None:
    """Rules that wait for a share of the planned length would never get their turn."""
    with _never_in_the_way(run):
        _update(tx, run, replace(gather(tx, run, run.step, validated=True), last_step=run.step))


def examine_breakdown(tx: Tx, run: Row, breakdown: Breakdown) -> None:
    with _never_in_the_way(run):
        found = stability.broken_down(gather(tx, run, breakdown.step), breakdown)
        service.add(tx, run, "non_finite", breakdown.step, found)


@contextmanager
def _never_in_the_way(run: Row) -> Iterator[None]:
    """A fault here would refuse the run's reports at every attempt, and so lose the run."""
    try:
        yield
    except (ArithmeticError, LookupError, TypeError, ValueError):
        log.exception("The findings of run %s could not be brought up to date.", run.uid)


def _update(tx: Tx, run: Row, record: Record) -> None:
    standing = {row.kind: row for row in service.standing(tx, run.id)}
    for kind, found in diagnoses(record):
        row = standing.get(kind)
        if found is not None and (row is None or _says_more(found, row)):
            service.add(tx, run, kind, record.step, found)
        elif found is None and row is not None and not RULES[kind].lasts:
            service.clear(tx, run, row, record.step)


def _says_more(found: Diagnosis, row: Row) -> bool:
    graver = SEVERITIES.index(found.severity) > SEVERITIES.index(row.severity)
    return graver or found.classes != row.details["classes"]

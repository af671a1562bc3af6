"""Apply the rules to a run as its reports come in, and bring its findings up to date."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from towerwatch.wire.findings import SEVERITIES, FindingKind
from towerwatch.wire.reports import Breakdown
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.findings import service
from towerwatch_server.findings.diagnosis import Diagnosis
from towerwatch_server.findings.gathering import gather
from towerwatch_server.findings.record import Record
from towerwatch_server.findings.rules import feed, labels, layers, progress, stability
from towerwatch_server.queue.tables import attempts


@dataclass(frozen=True)
class Rule:
    check: Callable[[Record], Diagnosis | None]
    explained_by: tuple[FindingKind, ...] = ()
    """While one of these warns, this would only be its symptom."""
    lasts: bool = False
    """The evidence fades as training goes on, and the fault does not."""


RULES: dict[FindingKind, Rule] = {
    "non_finite": Rule(stability.non_finite_validation),
    "diverging": Rule(stability.diverging),
    "dead_units": Rule(layers.dead_units),
    "vanishing_gradients": Rule(layers.vanishing_gradients, ("diverging", "dead_units")),
    "not_learning": Rule(progress.not_learning, ("diverging", "dead_units", "vanishing_gradients")),
    "overfitting": Rule(progress.overfitting, lasts=True),
    "ignored_class": Rule(labels.ignored_class, ("diverging", "dead_units")),
    "suspect_labels": Rule(labels.suspect_labels, ("diverging",), lasts=True),
    "input_bound": Rule(feed.input_bound),
}
"""Causes come before their symptoms."""


def diagnoses(record: Record) -> Iterator[tuple[FindingKind, Diagnosis | None]]:
    """Nothing is said of a symptom: it is neither raised nor cleared."""
    holding: set[FindingKind] = set()
    for kind, rule in RULES.items():
        if holding.isdisjoint(rule.explained_by):
            found = rule.check(record)
            holding |= {kind} if found and found.severity != "info" else set()
            yield kind, found


def examine(tx: Tx, run: Row, attempt_id: int, step: int) -> None:
    standing = {row.kind: row for row in service.standing(tx, run.id)}
    environment = tx.get(attempts, attempt_id).environment or {}
    record = gather(tx, run, step, frozenset(standing), on_gpu=environment.get("device") == "gpu")
    for kind, found in diagnoses(record):
        row = standing.get(kind)
        if found is not None and (row is None or _says_more(found, row)):
            service.add(tx, run, kind, step, found)
        elif found is None and row is not None and not RULES[kind].lasts:
            service.clear(tx, run, row, step)


def examine_breakdown(tx: Tx, run: Row, breakdown: Breakdown) -> None:
    record = gather(tx, run, breakdown.step, frozenset(), on_gpu=False)
    service.add(tx, run, "non_finite", breakdown.step, stability.broken_down(record, breakdown))


def _says_more(found: Diagnosis, row: Row) -> bool:
    graver = SEVERITIES.index(found.severity) > SEVERITIES.index(row.severity)
    return graver or found.classes != row.details["classes"]

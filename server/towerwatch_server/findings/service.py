"""Raise, clear, rewind and list findings. Whoever changes them holds the run's lock."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import sqlalchemy as sa

from towerwatch.wire.events import FindingEvent
from towerwatch.wire.findings import (
    FROM_THE_START,
    SEVERITIES,
    AdvisedFork,
    Finding,
    FindingBrief,
    FindingKind,
)
from towerwatch_server.checkpoints.tables import checkpoints
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.events.service import publish
from towerwatch_server.findings.diagnosis import Diagnosis
from towerwatch_server.findings.tables import findings
from towerwatch_server.logs import service as logs

_STANDS = findings.c.cleared_step.is_(None)


def add(tx: Tx, run: Row, kind: FindingKind, step: int, found: Diagnosis) -> None:
    """It takes the place of any that stands of its kind."""
    earlier = findings.update().filter_by(run_id=run.id, kind=kind).where(_STANDS)
    tx.execute(earlier.values(cleared_step=step))
    remedy = found.remedy
    copied = ("layers", "classes", "examples", "evidence", "message")
    row = tx.insert(
        findings,
        run_id=run.id,
        kind=kind,
        severity=found.severity,
        step=step,
        details={name: getattr(found, name) for name in copied} | {"advice": remedy.advice},
        changes=remedy.changes,
        healthy_step=remedy.healthy_step,
    )
    _announce(tx, run, row, step, cleared=False)
    if found.severity != "error":  # That is the reason for the run's failure, which is logged.
        logs.remark(tx, run, f"{found.severity.capitalize()}: {found.message} {remedy.advice}")


def clear(tx: Tx, run: Row, row: Row, step: int) -> None:
    tx.update(findings, row.id, cleared_step=step)
    _announce(tx, run, row, step, cleared=True)
    logs.remark(tx, run, f"The finding {row.kind} of step {row.step} no longer holds.")


def standing(tx: Tx, run_id: int) -> Sequence[Row]:
    return tx.all(findings.select().filter_by(run_id=run_id).where(_STANDS))


def failure(tx: Tx, run_id: int) -> str | None:
    """What ended the run and what to do, if a finding knows."""
    errors = (row.details for row in standing(tx, run_id) if row.severity == "error")
    return next((f"{error['message']} {error['advice']}" for error in errors), None)


def healthy_checkpoint(tx: Tx, finding: Row) -> Row | None:
    if finding.healthy_step is None:
        return None
    query = sa.select(*checkpoints.c["uid", "step"]).filter_by(run_id=finding.run_id)
    earlier = query.where(checkpoints.c.step <= finding.healthy_step)
    return tx.first(earlier.order_by(checkpoints.c.step.desc()).limit(1))


def wanted_checkpoints(tx: Tx, run: Row) -> set[str]:
    """With a fork's first: a finding to come must not have to advise all training again."""
    found = [healthy_checkpoint(tx, row) for row in standing(tx, run.id)]
    if run.parent_checkpoint not in (None, FROM_THE_START):
        first = sa.select(checkpoints.c.uid).filter_by(run_id=run.id)
        found.append(tx.first(first.filter_by(step=run.parent_position["step"])))
    return {checkpoint.uid for checkpoint in found if checkpoint}


def discard_after(tx: Tx, run_id: int, step: int) -> None:
    tx.execute(findings.delete().filter_by(run_id=run_id).where(findings.c.step > step))
    cleared_since = findings.update().filter_by(run_id=run_id).where(findings.c.cleared_step > step)
    tx.execute(cleared_since.values(cleared_step=None))


def of_run(tx: Tx, run_id: int) -> list[Finding]:
    """The latest of each kind: first those that stand, then the gravest, then the earliest."""
    latest = sa.select(sa.func.max(findings.c.id)).filter_by(run_id=run_id).group_by("kind")
    rows = tx.all(findings.select().where(findings.c.id.in_(latest)).order_by(findings.c.id))
    ordered = sorted(rows, key=lambda row: (row.cleared_step is not None, _mildness(row)))
    return [_view(tx, row) for row in ordered]


def briefs(tx: Tx, run_ids: Collection[int]) -> dict[int, list[FindingBrief]]:
    query = sa.select(*findings.c["run_id", "kind", "severity"]).order_by(findings.c.id)
    found = defaultdict(list)
    for row in sorted(tx.all(query.where(findings.c.run_id.in_(run_ids), _STANDS)), key=_mildness):
        found[row.run_id].append(FindingBrief(kind=row.kind, severity=row.severity))
    return found


def _mildness(row: Row) -> int:
    return -SEVERITIES.index(row.severity)


def _view(tx: Tx, row: Row) -> Finding:
    fork = None
    if row.changes is not None and row.cleared_step is None:
        checkpoint = healthy_checkpoint(tx, row)
        start = checkpoint.uid if checkpoint else FROM_THE_START
        fork = AdvisedFork(checkpoint=start, spec=row.changes)
    columns = {name: getattr(row, name) for name in ("kind", "severity", "step", "cleared_step")}
    return Finding(**columns, **row.details, fork=fork)


def _announce(tx: Tx, run: Row, row: Row, step: int, *, cleared: bool) -> None:
    texts = {name: row.details[name] for name in ("message", "advice")}
    event = FindingEvent(
        run=run.uid, kind=row.kind, severity=row.severity, step=step, cleared=cleared, **texts
    )
    publish(tx, run.id, event)

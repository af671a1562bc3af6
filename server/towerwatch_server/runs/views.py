"""Runs as people see them: briefly for lists, and in full."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import sqlalchemy as sa

from towerwatch.wire.runs import Attempt, Parent, Run, RunBrief, RunPage
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.db.database import Row, Select, Tx
from towerwatch_server.db.paging import PageRequest, SortKey, fetch_page
from towerwatch_server.db.schema import moment
from towerwatch_server.errors import did_you_mean
from towerwatch_server.evaluations import examples as scored
from towerwatch_server.examples import store as examples
from towerwatch_server.files import service as files
from towerwatch_server.findings import service as findings
from towerwatch_server.insights import epochs, histograms, weight_stats
from towerwatch_server.logs import service as logs
from towerwatch_server.metrics import history, summaries
from towerwatch_server.mlflow import models as logged_models
from towerwatch_server.predictions import items as predicted
from towerwatch_server.queue.snapshot import current_plan
from towerwatch_server.queue.views import list_attempts
from towerwatch_server.runs import labels
from towerwatch_server.runs.search import Search, matching, ordering, syntax_of
from towerwatch_server.runs.search_syntax import SearchSyntaxError, parse_keys
from towerwatch_server.runs.tables import projects, runs

_STORES = (
    checkpoints,
    epochs,
    history,
    weight_stats,
    histograms,
    examples,
    files,
    logged_models,
    predicted,
    scored,
)
_COPIED = (
    *("kind", "name", "submitter", "state", "step", "total_steps", "epoch"),
    *("priority", "preemptible", "best"),
)
_TIMES = ("created_at", "started_at", "ended_at", "deleted_at")
_LISTED = sa.select(*(c for c in runs.c if c.name not in ("submitted_spec", "notes"))).where(
    runs.c.id.in_(sa.bindparam("ids"))
)


@dataclass(frozen=True)
class Fields:
    """Which entries of the open-ended parts a list carries. None is all of them."""

    metrics: Collection[str] | None = None
    params: Collection[str] | None = None
    tags: Collection[str] | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        with syntax_of("fields"):
            keys = parse_keys(text)
            whole = {key.name for key in keys if key.entity == "attributes"}
            for name in sorted(whole - RunBrief.model_fields.keys()):
                hint = did_you_mean(name, RunBrief.model_fields)
                raise SearchSyntaxError(f"a listed run has no field {name!r}.{hint}")

        def chosen(field: str, *entities: str) -> list[str] | None:
            return None if field in whole else [key.name for key in keys if key.entity in entities]

        metrics = chosen("summary", "metrics", "min", "max", "best")
        return cls(metrics, chosen("params", "params"), chosen("tags", "tags"))


def list_runs(tx: Tx, search: Search, fields: Fields, page: PageRequest, offset: int) -> RunPage:
    # Only ids are sorted: a row holds two specs, and a deep page sorts all the rows before it.
    ids = matching(search).with_only_columns(runs.c.id)
    query, keys = ordering(ids, search.sort)
    # A filter is tried on every run for the count, so the same pass sorts them. Only a later page
    # of the newest is found sooner by itself.
    counted = bool(search.filter or search.words) and bool(search.sort or page.cursor is None)
    if counted:
        query, keys = _with_total(query, keys)
    found, cursor = fetch_page(tx, query.offset(offset), keys, page)
    if counted and (found or not (offset or page.cursor)):
        total = found[0].total if found else 0
    else:
        total = tx.scalar(ids.with_only_columns(sa.func.count(), maintain_column_froms=True))
    order = [run.id for run in found]
    rows = {run.id: run for run in tx.all(_LISTED, ids=order)}
    briefs = _briefs(tx, [rows[run_id] for run_id in order], fields)
    return RunPage.model_validate({"items": briefs, "next": cursor, "total": total})


def view(tx: Tx, run: Row) -> Run:
    parent = None
    if run.parent_uid is not None:
        step = run.parent_position["step"]
        parent = Parent(run=run.parent_uid, checkpoint=run.parent_checkpoint, step=step)
    return Run(
        **_briefs(tx, [run], Fields())[0],
        notes=run.notes,
        parent=parent,
        spec=run.spec,
        attempts=list_attempts(tx, run_id=run.id, kind="train"),
        size_bytes=logs.size(tx, run.id) + sum(store.stored_bytes(tx, run.id) for store in _STORES),
        last_event_id=run.revision,
    )


def _with_total(ids: Select, keys: Sequence[SortKey]) -> tuple[Select, list[SortKey]]:
    """Not by `count(*) OVER ()`: PostgreSQL then plans as if it could stop at the page's end."""
    labelled = [key.expression.label(f"key_{n}") for n, key in enumerate(keys)]
    matched = ids.add_columns(*labelled).cte("matched")
    total = sa.select(sa.func.count()).select_from(matched).scalar_subquery()
    order = [SortKey(matched.c[f"key_{n}"], key.descending) for n, key in enumerate(keys)]
    return sa.select(matched.c.id, total.label("total")), order


def _briefs(tx: Tx, rows: Sequence[Row], fields: Fields) -> list[dict[str, Any]]:
    ids = [run.id for run in rows]
    summary = summaries.of_runs(tx, ids, fields.metrics)
    params, tags = labels.params_of(tx, ids, fields.params), labels.tags_of(tx, ids, fields.tags)
    found = findings.briefs(tx, ids)
    used = projects.select().where(projects.c.id.in_({run.project_id for run in rows}))
    project_names = {project.id: project.name for project in tx.all(used)}
    waits = _waits(tx) if any(run.state == "queued" for run in rows) else {}
    # A dict is much quicker to read than a row's attributes are.
    columns = rows[0]._fields if rows else ()
    named = [dict(zip(columns, row, strict=True)) for row in rows]
    return [
        {
            **{field: run[field] for field in _COPIED},
            **{field: moment(run[field]) for field in _TIMES},
            "id": run["uid"],
            "project": project_names[run["project_id"]],
            "group": run["group_name"],
            "state_reason": waits.get(run["uid"], run["state_reason"]),
            "dataset": run["spec"] and run["spec"]["dataset"],
            "current_attempt": _current_attempt(tx, run),
            "findings": found[run["id"]],
            "summary": summary[run["id"]],
            "params": params[run["id"]],
            "tags": tags[run["id"]],
        }
        for run in named
    ]


def _current_attempt(tx: Tx, run: Mapping[str, Any]) -> Attempt | None:
    if (run["kind"], run["state"]) != ("queued", "running"):
        return None
    attempts = list_attempts(tx, run_id=run["id"], kind="train")
    return next((attempt for attempt in attempts if attempt.ended_at is None), None)


def _waits(tx: Tx) -> dict[str | None, str]:
    """Worked out when asked, so that a reason is never stale."""
    plan = current_plan(tx)
    return {job.run: plan.reasons[job.id] for job in plan.order if job.kind == "train"}

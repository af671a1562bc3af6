"""The fields that people see of both predictions and evaluations."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.paging import PageRequest, SortKey, fetch_page
from towerwatch_server.db.schema import moment
from towerwatch_server.inferences.service import joined
from towerwatch_server.inferences.tables import inferences
from towerwatch_server.queue.snapshot import current_plan
from towerwatch_server.queue.views import list_attempts


def newest_first(
    tx: Tx, details: sa.Table, run_id: int, page: PageRequest
) -> tuple[Sequence[Row], str | None]:
    query = joined(details).where(inferences.c.run_id == run_id)
    return fetch_page(tx, query, [SortKey(inferences.c.id, descending=True)], page)


def shared_fields(tx: Tx, rows: Sequence[Row]) -> list[dict[str, Any]]:
    waits = {}
    if any(row.state == "queued" for row in rows):
        plan = current_plan(tx)
        waits = {job.inference: plan.reasons[job.id] for job in plan.order}
    copied = ("step", "epoch", "tta", "submitter", "state", "progress")
    times = ("created_at", "started_at", "ended_at")
    return [
        {
            **{field: getattr(row, field) for field in copied},
            **{field: moment(getattr(row, field)) for field in times},
            "id": row.uid,
            "run": row.run_uid,
            "checkpoint": row.checkpoint_uid,
            "state_reason": waits.get(row.uid, row.state_reason),
            "error": row.state_reason if row.state == "failed" else None,
            "attempts": list_attempts(tx, inference_id=row.id),
        }
        for row in rows
    ]

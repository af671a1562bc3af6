"""Data sets and their problems, as people see them."""

import sqlalchemy as sa

from towerwatch.wire.base import Page
from towerwatch.wire.datasets import Dataset, DatasetFacts, DatasetProblem, Imbalance
from towerwatch_server.datasets.service import EXISTS
from towerwatch_server.datasets.tables import datasets, problems
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.paging import PageRequest, SortKey, fetch_page
from towerwatch_server.db.schema import moment
from towerwatch_server.queue.snapshot import current_plan
from towerwatch_server.queue.tables import jobs


def view(tx: Tx, dataset: Row) -> Dataset:
    facts = dataset.facts if dataset.state == "ready" else {}
    count = sa.select(sa.func.count()).where(problems.c.dataset_id == dataset.id)
    return Dataset(
        name=dataset.name,
        version=dataset.version,
        state=dataset.state,
        progress=dataset.progress,
        size_bytes=dataset.size_bytes,
        problem_count=tx.scalar(count),
        error=dataset.error,
        waiting_for=_waiting_for(tx, dataset) if dataset.state == "importing" else None,
        created_at=moment(dataset.created_at),
        imbalance=_imbalance(DatasetFacts(**facts)) if dataset.state == "ready" else None,
        **facts,
    )


def list_datasets(tx: Tx, page: PageRequest) -> Page[Dataset]:
    order = [SortKey(datasets.c.name), SortKey(datasets.c.version, descending=True)]
    rows, cursor = fetch_page(tx, datasets.select().where(EXISTS), order, page)
    return Page(items=[view(tx, row) for row in rows], next=cursor)


def list_problems(tx: Tx, dataset: Row, page: PageRequest) -> Page[DatasetProblem]:
    query = problems.select().where(problems.c.dataset_id == dataset.id)
    rows, cursor = fetch_page(tx, query, [SortKey(problems.c.id)], page)
    return Page(items=[DatasetProblem(**row._asdict()) for row in rows], next=cursor)


def _imbalance(facts: DatasetFacts) -> Imbalance | None:
    if facts.kind == "volumes":
        return None
    counts = zip(facts.classes, facts.class_counts["train"], strict=True)
    sizes = {name: count for name, count in counts if count}
    largest, smallest = max(sizes, key=sizes.__getitem__), min(sizes, key=sizes.__getitem__)
    return Imbalance(ratio=sizes[largest] / sizes[smallest], largest=largest, smallest=smallest)


def _waiting_for(tx: Tx, dataset: Row) -> str | None:
    job_id = tx.scalar(sa.select(jobs.c.id).where(jobs.c.dataset_id == dataset.id))
    return current_plan(tx).reasons.get(job_id)

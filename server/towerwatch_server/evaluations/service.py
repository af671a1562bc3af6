"""Queue evaluations, and show them."""

from collections.abc import Sequence

from towerwatch.wire.base import Page
from towerwatch.wire.checkpoints import Confusion
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.evaluations import Evaluation, NewEvaluation
from towerwatch_server.datasets import service as datasets
from towerwatch_server.datasets.tables import datasets as dataset_table
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.paging import PageRequest
from towerwatch_server.errors import InvalidError, NotFoundError
from towerwatch_server.evaluations import matching
from towerwatch_server.evaluations.tables import evaluations
from towerwatch_server.inferences import service as inferences
from towerwatch_server.inferences import views
from towerwatch_server.insights import confusion as matrices


def create(tx: Tx, run_ref: str, checkpoint_ref: str, request: NewEvaluation) -> str:
    run, checkpoint = inferences.hold_checkpoint(tx, run_ref, checkpoint_ref)
    dataset = datasets.hold_ready(tx, _dataset_id(tx, run, request.dataset))
    facts, name = DatasetFacts.model_validate(dataset.facts), datasets.address(dataset)
    split = matching.choose_split(facts, name, request.split)
    trained = _facts(tx, run.dataset_id)
    matching.require_same_input(trained, facts, name)
    matching.require_known_classes(trained, facts, name, split)
    device = request.device or run.spec["device"]
    inference = inferences.enqueue(tx, "evaluate", run, checkpoint, request, device)
    tx.insert(evaluations, id=inference.id, dataset_id=dataset.id, split=split)
    return str(inference.uid)


def find(tx: Tx, ref: str) -> Row:
    return inferences.find(tx, evaluations, "evaluate", ref)


def view(tx: Tx, ref: str) -> Evaluation:
    return _views(tx, [find(tx, ref)])[0]


def of_run(tx: Tx, run_id: int, page: PageRequest) -> Page[Evaluation]:
    rows, cursor = views.newest_first(tx, evaluations, run_id, page)
    return Page(items=_views(tx, rows), next=cursor)


def confusion(tx: Tx, ref: str) -> Confusion:
    row = inferences.require_success(find(tx, ref))
    return matrices.view(row.confusion, inferences.classes(tx, row), row.epoch, row.step)


def _dataset_id(tx: Tx, run: Row, ref: str | None) -> int:
    try:
        return int(run.dataset_id if ref is None else datasets.find(tx, ref).id)
    except NotFoundError as error:
        raise InvalidError.field("dataset", str(error)) from None


def _facts(tx: Tx, dataset_id: int) -> DatasetFacts:
    return DatasetFacts.model_validate(tx.get(dataset_table, dataset_id).facts)


def _views(tx: Tx, rows: Sequence[Row]) -> list[Evaluation]:
    found = []
    for row, shared in zip(rows, views.shared_fields(tx, rows), strict=True):
        dataset = tx.get(dataset_table, row.dataset_id)
        facts = DatasetFacts.model_validate(dataset.facts)
        evaluation = Evaluation(
            **shared,
            dataset=datasets.address(dataset),
            split=row.split,
            example_count=facts.splits[row.split],
            warnings=matching.warnings(_facts(tx, row.run_dataset_id), facts, row.split),
            metrics=row.metrics if row.state == "succeeded" else {},
        )
        found.append(evaluation)
    return found

"""Queue predictions, and show them."""

from collections.abc import Sequence

from towerwatch.wire.base import FieldError, Page
from towerwatch.wire.predictions import NewPrediction, Prediction
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.paging import PageRequest
from towerwatch_server.errors import InvalidError
from towerwatch_server.inferences import service as inferences
from towerwatch_server.inferences import views
from towerwatch_server.predictions.tables import predictions
from towerwatch_server.uploads import service as uploads


def create(tx: Tx, run_ref: str, checkpoint_ref: str, request: NewPrediction) -> str:
    run, checkpoint = inferences.hold_checkpoint(tx, run_ref, checkpoint_ref)
    upload = uploads.find(tx, request.upload)
    top = len(checkpoint.card["classes"])
    if checkpoint.card["task"] == "segmentation":
        _refuse_classifiers_options(request)
    else:
        top = min(top, request.top)
    if request.embedding and checkpoint.card["embedding_layer"] is None:
        message = "this model has none: a plug-in must name that layer `head.embedding`"
        raise InvalidError.field("embedding", message)
    inference = inferences.enqueue(tx, "predict", run, checkpoint, request, device="cpu")
    tx.insert(
        predictions,
        id=inference.id,
        filename=upload.filename,
        upload_blob_id=upload.blob_id,
        top=top,
        embedding=request.embedding,
    )
    return str(inference.uid)


def find(tx: Tx, ref: str) -> Row:
    return inferences.find(tx, predictions, "predict", ref)


def view(tx: Tx, ref: str) -> Prediction:
    return _views(tx, [find(tx, ref)])[0]


def of_run(tx: Tx, run_id: int, page: PageRequest) -> Page[Prediction]:
    rows, cursor = views.newest_first(tx, predictions, run_id, page)
    return Page(items=_views(tx, rows), next=cursor)


def _refuse_classifiers_options(request: NewPrediction) -> None:
    given = {"top": "top" in request.model_fields_set, "embedding": request.embedding}
    message = "this is for classifiers. A segmenter gives a mask, and measures every structure"
    if errors := [FieldError(field=field, message=message) for field in given if given[field]]:
        raise InvalidError(errors)


def _views(tx: Tx, rows: Sequence[Row]) -> list[Prediction]:
    own = ("filename", "top", "embedding", "item_count", "error_count")
    return [
        Prediction(**shared, **{field: getattr(row, field) for field in own})
        for row, shared in zip(rows, views.shared_fields(tx, rows), strict=True)
    ]

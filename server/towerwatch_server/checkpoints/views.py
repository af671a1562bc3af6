"""Checkpoints and their files, as people see them."""

import pydantic_core

from towerwatch.wire.checkpoints import Checkpoint
from towerwatch_server.backend import Backend
from towerwatch_server.blobs import service as blobs
from towerwatch_server.blobs.reading import as_download
from towerwatch_server.blobs.tables import blobs as blob_table
from towerwatch_server.checkpoints import service
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.db.schema import moment
from towerwatch_server.http.downloads import Download


def view(tx: Tx, run: Row, row: Row) -> Checkpoint:
    file = blobs.reference(tx, row.model_blob_id or row.state_blob_id)
    return Checkpoint.model_validate(
        {
            "id": row.uid,
            "kind": service.kind(row),
            "step": row.step,
            "epoch": row.epoch,
            "value": service.value(row, run.spec["checkpoints"]["metric"]),
            "metrics": row.metrics,
            "best": run.best is not None and run.best["checkpoint"] == row.uid,
            "pinned": row.pinned,
            "has_masks": row.masks_blob_id is not None,
            "size": file.size,
            "sha256": file.sha256,
            "state_sha256": blobs.reference(tx, row.state_blob_id).sha256,
            "created_at": moment(row.created_at),
        }
    )


def model_file(backend: Backend, tx: Tx, row: Row) -> Download:
    return as_download(backend, tx.get(blob_table, row.model_blob_id))


def card_file(row: Row) -> Download:
    return Download.of(pydantic_core.to_json(row.card, indent=2) + b"\n", row.uid)

"""Save all that the server has of a run, as plain files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, JsonValue, RootModel

from towerwatch.api import Api, file_route, route
from towerwatch.connection import RefusedError
from towerwatch.wire.checkpoints import Checkpoint, Epoch
from towerwatch.wire.evaluations import Evaluation
from towerwatch.wire.examples import RecordedSplit
from towerwatch.wire.files import RunFile
from towerwatch.wire.findings import Finding
from towerwatch.wire.predictions import Prediction, PredictionItem
from towerwatch.wire.runs import Run
from towerwatch.wire.weight_stats import WeightStats
from towerwatch_cli import downloading, masks
from towerwatch_cli.exchange import logged_models
from towerwatch_cli.exchange.saving import safe_path, save_file, saved_folder
from towerwatch_cli.exchange.series_export import as_csv
from towerwatch_cli.output import remark

_MARK = "run.json"
_SIGNATURE = {"id", "kind", "summary", "attempts", "last_event_id"}
_CONTENTS = (
    *(_MARK, "series.csv", "log.txt", "files", "files.json", "epochs.csv", "confusion"),
    *("findings.json", "weight-stats.h5", "warm-start.json", "examples", "checkpoints.json"),
    *("models", "evaluations", "predictions", "logged-models"),
)
_AnyItem = RootModel[dict[str, JsonValue]]
"""A classifier's example or a segmenter's case, which is only passed on."""


def save_folder(api: Api, run: Run, target: Path, *, overwrite: bool) -> None:
    with saved_folder(target, _is_export, _CONTENTS, overwrite=overwrite) as folder:
        _save_document(folder / _MARK, run.model_dump_json(indent=2))
        save_file(folder / "series.csv", as_csv(api, run), overwrite=False)
        _download(api, route("runs", run.id, "log"), folder / "log.txt")
        _save_files(api, run, folder)
        _save_insights(api, run, folder)
        if run.kind == "queued":
            _save_models(api, run, folder)
            _save_evaluations(api, run, folder / "evaluations")
            _save_predictions(api, run, folder / "predictions")
        else:
            _save_logged_models(api, run, folder / "logged-models")


def _is_export(folder: Path) -> bool:
    """Other tools have a `run.json` too, and a `models` that is not ours to replace."""
    try:
        document = json.loads((folder / _MARK).read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(document, dict) and document.keys() >= _SIGNATURE


def _save_files(api: Api, run: Run, folder: Path) -> None:
    files = api.items(route("runs", run.id, "files"), RunFile)
    _save_list(folder / "files.json", files)
    for file in files:
        target = _place_of(file.name, folder / "files")
        _download(api, file_route(run.id, file.name), target, file.sha256)


def _place_of(name: str, folder: Path) -> Path:
    if (path := safe_path(name)).as_posix() != name:
        remark(f"The file {name} is saved as {folder.name / path}.")
    return folder / path


def _save_insights(api: Api, run: Run, folder: Path) -> None:
    base = route("runs", run.id)
    _save_list(folder / "findings.json", api.items(f"{base}/findings", Finding))
    if epochs := api.items(f"{base}/epochs", Epoch):
        _download(api, f"{base}/epochs.csv", folder / "epochs.csv")
    for epoch in epochs:
        with _if_recorded():
            target = folder / "confusion" / f"epoch-{epoch.epoch}.json"
            _download(api, f"{base}/confusion?epoch={epoch.epoch}", target)
    if api.get(f"{base}/weight-stats", WeightStats, max_points=1).count:
        _download(api, f"{base}/weight-stats.h5", folder / "weight-stats.h5")
    with _if_recorded():
        _download(api, f"{base}/warm-start", folder / "warm-start.json")
    for split in get_args(RecordedSplit):
        for kind in ("csv", "h5"):
            with _if_recorded():
                address = f"{base}/examples.{kind}?split={split}&epoch=all"
                _download(api, address, folder / "examples" / f"{split}.{kind}")


def _save_models(api: Api, run: Run, folder: Path) -> None:
    kept = api.items(route("runs", run.id, "checkpoints"), Checkpoint)
    _save_list(folder / "checkpoints.json", kept)
    if any(checkpoint.kind == "scored" for checkpoint in kept):
        downloading.save_all(api, run.id, folder / "models", overwrite=False)


def _save_evaluations(api: Api, run: Run, folder: Path) -> None:
    for evaluation in api.items(route("runs", run.id, "evaluations"), Evaluation):
        base, own = route("evaluations", evaluation.id), folder / safe_path(evaluation.id)
        _save_document(own / "evaluation.json", evaluation.model_dump_json(indent=2))
        if evaluation.state == "succeeded":
            with _if_recorded():
                _download(api, f"{base}/confusion", own / "confusion.json")
            _save_list(own / "examples.json", api.items(f"{base}/examples", _AnyItem))


def _save_predictions(api: Api, run: Run, folder: Path) -> None:
    for prediction in api.items(route("runs", run.id, "predictions"), Prediction):
        items, own = route("predictions", prediction.id, "items"), folder / safe_path(prediction.id)
        _save_document(own / "prediction.json", prediction.model_dump_json(indent=2))
        if prediction.state == "succeeded":
            _download(api, f"{items}.csv", own / "items.csv")
            some = api.items(items, PredictionItem, limit=prediction.error_count + 1)
            if any(item.shape for item in some):
                masks.collect(api, prediction, own / "masks", overwrite=False)


def _save_logged_models(api: Api, run: Run, folder: Path) -> None:
    for model in logged_models.of_run(api, run.id):
        own = folder / safe_path(model.id)
        _save_document(own / "model.json", json.dumps(model.document, indent=2))
        for name, address in logged_models.files_of(api, model):
            _download(api, address, _place_of(name, own / "files"))


@contextmanager
def _if_recorded() -> Iterator[None]:
    """A run records only what its spec asks for, and only as far as it has come."""
    try:
        yield
    except RefusedError as refusal:
        if refusal.problem.status == HTTPStatus.CONFLICT:
            remark(f"A part is left out. {refusal}")
        elif refusal.problem.status != HTTPStatus.NOT_FOUND:
            raise


def _download(api: Api, address: str, target: Path, sha256: str | None = None) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        downloading.download(api, address, target, sha256)
    except RefusedError:
        if not any(target.parent.iterdir()):
            target.parent.rmdir()
        raise


def _save_list(target: Path, items: Sequence[BaseModel]) -> None:
    lines = ",\n".join(item.model_dump_json() for item in items)
    _save_document(target, f"[\n{lines}\n]")


def _save_document(target: Path, text: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(f"{text}\n", encoding="utf-8")

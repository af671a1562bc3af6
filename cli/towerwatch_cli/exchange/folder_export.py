"""Save all that the server has of a run, as plain files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from towerwatch.api import Api, file_route, route
from towerwatch.connection import RefusedError
from towerwatch.wire.checkpoints import Checkpoint, Epoch
from towerwatch.wire.examples import RecordedSplit
from towerwatch.wire.files import RunFile
from towerwatch.wire.findings import Finding
from towerwatch.wire.runs import Run
from towerwatch_cli import downloading
from towerwatch_cli.exchange.saving import safe_path, save_file, saved_folder
from towerwatch_cli.exchange.series_export import as_csv
from towerwatch_cli.output import remark
from towerwatch_cli.progress import transfer_bar

_MARK = "run.json"
_CONTENTS = (
    *(_MARK, "series.csv", "log.txt", "files", "files.json", "epochs.csv", "confusion"),
    *("findings.json", "weight-stats.h5", "warm-start.json", "examples", "checkpoints.json"),
    "models",
)


def save_folder(api: Api, run: Run, target: Path, *, overwrite: bool) -> None:
    with saved_folder(target, _MARK, _CONTENTS, overwrite=overwrite) as folder:
        (folder / _MARK).write_text(run.model_dump_json(indent=2) + "\n", encoding="utf-8")
        save_file(folder / "series.csv", as_csv(api, run), overwrite=False)
        _download(api, route("runs", run.id, "log"), folder / "log.txt")
        _save_files(api, run, folder)
        _save_insights(api, run, folder)
        if run.kind == "queued":
            _save_models(api, run, folder)


def _save_files(api: Api, run: Run, folder: Path) -> None:
    files = api.items(route("runs", run.id, "files"), RunFile)
    _save_list(folder / "files.json", files)
    for file in files:
        path = Path("files") / safe_path(file.name)
        if path.as_posix() != f"files/{file.name}":
            remark(f"The file {file.name} is saved as {path}.")
        _download(api, file_route(run.id, file.name), folder / path, file.sha256)


def _save_insights(api: Api, run: Run, folder: Path) -> None:
    base = route("runs", run.id)
    _save_list(folder / "findings.json", api.items(f"{base}/findings", Finding))
    if epochs := api.items(f"{base}/epochs", Epoch):
        _download(api, f"{base}/epochs.csv", folder / "epochs.csv")
    for epoch in epochs:
        with _if_recorded():
            target = folder / "confusion" / f"epoch-{epoch.epoch}.json"
            _download(api, f"{base}/confusion?epoch={epoch.epoch}", target)
    with _if_recorded():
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
        with transfer_bar() as bar:
            task = bar.add_task(target.name, total=None)
            api.download(address, target, sha256, lambda done: bar.update(task, completed=done))
    except RefusedError:
        if not any(target.parent.iterdir()):
            target.parent.rmdir()
        raise


def _save_list(target: Path, items: Sequence[BaseModel]) -> None:
    lines = ",\n".join(item.model_dump_json() for item in items)
    target.write_text(f"[\n{lines}\n]\n", encoding="utf-8")

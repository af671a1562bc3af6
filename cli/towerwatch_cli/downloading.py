"""Save files from the server, and checkpoints' models with their cards."""

import json
import math
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path

from towerwatch.api import Api, route
from towerwatch.connection import RefusedError, TowerwatchError
from towerwatch.wire.checkpoints import Checkpoint
from towerwatch.wire.runs import Run
from towerwatch_cli.output import remark
from towerwatch_cli.progress import transfer_bar

INDEX = "best_checkpoints"


def with_model(api: Api, run: str, checkpoint: str) -> Checkpoint:
    if checkpoint != "latest":
        return api.get(route("runs", run, "checkpoints", checkpoint), Checkpoint)
    return _scored(api, run)[-1]


def segments(api: Api, run: str, checkpoint: Checkpoint) -> bool:
    """Whether its model is a segmenter."""
    return bool(json.loads(_card(api, run, checkpoint))["task"] == "segmentation")


def require_room(files: Iterable[Path], *, overwrite: bool) -> None:
    for file in files:
        if file.is_dir():
            raise TowerwatchError(f"{file} is a folder. Name a file.")
        if file.exists() and not overwrite:
            raise TowerwatchError(f"{file} exists. Choose another name, or pass --overwrite.")
        file.parent.mkdir(parents=True, exist_ok=True)


def download(
    api: Api, path: str, target: Path, sha256: str | None = None, size: int | None = None
) -> None:
    with transfer_bar() as bar:
        task = bar.add_task(target.name, total=size)
        api.download(path, target, sha256, lambda done: bar.update(task, completed=done))


def card_beside(model: Path) -> Path:
    return model.with_suffix(".card.json")


def save(api: Api, run: str, checkpoint: Checkpoint, model: Path, card: Path) -> None:
    description = _card(api, run, checkpoint)
    path = route("runs", run, "checkpoints", checkpoint.id, "model.keras")
    download(api, path, model, checkpoint.sha256, checkpoint.size)
    card.write_bytes(description)


def save_all(api: Api, run: str, folder: Path, *, overwrite: bool) -> int:
    """Returns how many models it saved. The index is written last, so all it names are there."""
    saved: list[Checkpoint] = []
    wanted = _scored(api, run)
    require_room([folder / INDEX], overwrite=overwrite)
    while wanted:
        models = [folder / _name(checkpoint) for checkpoint in wanted]
        require_room([*models, *map(card_beside, models)], overwrite=overwrite)
        pairs = zip(wanted, models, strict=True)
        arrived = [one for one, model in pairs if _save_unless_pruned(api, run, one, model)]
        saved += arrived
        # Whatever displaced a checkpoint belongs in its place.
        known = {one.id for one in (*saved, *wanted)}
        displaced = len(arrived) < len(wanted)
        wanted = [one for one in _scored(api, run) if one.id not in known] if displaced else []

    index = _best(saved, api.get(route("runs", run), Run))
    draft = folder / f".{INDEX}.part"
    draft.write_text(json.dumps(index, indent=2) + "\n", encoding="utf-8")
    draft.replace(folder / INDEX)
    return len(saved)


def _card(api: Api, run: str, checkpoint: Checkpoint) -> bytes:
    # By id: `best` may have moved on.
    with api.stream(route("runs", run, "checkpoints", checkpoint.id, "card.json")) as response:
        return response.read()


def _best(saved: list[Checkpoint], run: Run) -> dict[str, float]:
    """Best first. Others are kept too, for being pinned or new."""
    assert run.spec is not None
    rules = run.spec.checkpoints
    scores = [(_name(one), one.value) for one in saved if one.value is not None]
    finite = [(name, value) for name, value in scores if math.isfinite(value)]
    ranked = sorted(finite, key=lambda score: score[1], reverse=rules.mode == "max")
    return dict(ranked[: rules.keep_best])


def _save_unless_pruned(api: Api, run: str, checkpoint: Checkpoint, model: Path) -> bool:
    try:
        save(api, run, checkpoint, model, card_beside(model))
    except RefusedError as refusal:
        if refusal.problem.status != HTTPStatus.NOT_FOUND:
            raise
        remark(f"The checkpoint of step {checkpoint.step} was pruned meanwhile.")
        return False
    return True


def _scored(api: Api, run: str) -> list[Checkpoint]:
    kept = api.items(route("runs", run, "checkpoints"), Checkpoint)
    if not (scored := [one for one in kept if one.kind == "scored"]):
        raise TowerwatchError("This run has no model yet: one comes with each validation.")
    return scored


def _name(checkpoint: Checkpoint) -> str:
    return f"model-{checkpoint.step}.keras"

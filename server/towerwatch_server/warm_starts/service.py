"""Find the weights that a spec's `init` names, keep them for the run, and record their fate."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

import sqlalchemy as sa

from towerwatch.modalities import channels_by_name
from towerwatch.spec.changes import merged
from towerwatch.spec.schema import RunSpec
from towerwatch.wire.datasets import DatasetFacts
from towerwatch.wire.protocol import InitFile
from towerwatch.wire.warm_start import WarmStart
from towerwatch_server.blobs import service as blobs
from towerwatch_server.checkpoints import service as checkpoints
from towerwatch_server.datasets.tables import datasets
from towerwatch_server.db.database import Row, Tx
from towerwatch_server.errors import InvalidError, NotFoundError
from towerwatch_server.runs.lookup import find_run
from towerwatch_server.uploads import service as uploads
from towerwatch_server.warm_starts.tables import warm_starts


@dataclass(frozen=True)
class Source:
    blob_id: int | None = None
    origin: str | None = None
    checkpoint_uid: str | None = None
    classes: list[str] | None = None


def locate(tx: Tx, spec: RunSpec, given: DatasetFacts) -> tuple[RunSpec, Source | None]:
    """The spec, with `best` and the like fixed, and another run's model and input as defaults."""
    init = spec.init
    if init is None:
        return spec, None
    if init.hub is not None:
        return spec, Source()
    if init.upload is not None:
        upload = uploads.find(tx, init.upload, field="spec.init.upload")
        return spec, Source(upload.blob_id, upload.filename)

    with _blaming("spec.init.run"):
        run = find_run(tx, init.run or "")
        if run.spec is None:
            raise NotFoundError(f"{run.name} is a tracked run, and has no checkpoints.")
    trained = DatasetFacts.model_validate(tx.get(datasets, run.dataset_id).facts)
    if misfit := _misfit(trained, given, spec.dataset):
        raise InvalidError.field("spec.init.run", f"{run.name} was trained on {misfit}")
    with _blaming("spec.init.checkpoint"):
        checkpoint = checkpoints.find(tx, run, init.checkpoint or "best")
    fields = spec.model_dump(exclude_unset=True)
    fields["init"] |= {"run": run.uid, "checkpoint": checkpoint.uid}
    # Pictures can be read with either number of channels. A volume's are its modalities.
    inherited = ("size", "channels") if given.kind == "images" else ("size",)
    shape = {key: run.spec["input"][key] for key in inherited}
    model = dict(run.spec["model"])
    if spec.loss.name is not None:
        model.pop("vae", None)  # The loss decides whether the U-Net has that branch.
    fields = {"model": model, **merged({"input": shape}, fields)}
    origin = f"the run {run.name} at step {checkpoint.step}"
    source = Source(checkpoint.state_blob_id, origin, checkpoint.uid, trained.classes)
    return RunSpec.model_validate(fields), source


def _misfit(trained: DatasetFacts, given: DatasetFacts, dataset: str) -> str | None:
    if trained.kind != given.kind:
        return f"{trained.kind}, and {dataset} has {given.kind}"
    if trained.volumes and given.volumes and trained.channels == given.channels:
        channels = channels_by_name(trained.volumes, given.volumes) or []
        if channels != sorted(channels):
            names = ",".join(given.volumes.modalities[channel].name for channel in channels)
            return (
                f"the modalities of {dataset} in another order, so its first layer would read the "
                f"wrong ones. Import it again with `--modalities {names}`"
            )
    return None


def keep(tx: Tx, run_id: int, source: Source) -> None:
    tx.insert(warm_starts, run_id=run_id, **asdict(source))


def inherit(tx: Tx, parent_id: int, fork_id: int) -> None:
    tx.copy(warm_starts, warm_starts.c.run_id == parent_id, run_id=fork_id)


def file(tx: Tx, run_id: int) -> InitFile | None:
    row = tx.first(warm_starts.select().filter_by(run_id=run_id))
    if row is None or row.blob_id is None:
        return None
    return InitFile(file=blobs.reference(tx, row.blob_id), origin=row.origin, classes=row.classes)


def record(tx: Tx, run_id: int, report: WarmStart) -> None:
    stored = report.model_dump(mode="json")
    tx.execute(warm_starts.update().filter_by(run_id=run_id).values(report=stored))


def report(tx: Tx, run: Row) -> WarmStart:
    stored = tx.scalar(sa.select(warm_starts.c.report).filter_by(run_id=run.id))
    if stored is not None:
        return WarmStart.model_validate(stored)
    if run.spec and run.spec["init"]:
        raise NotFoundError(f"The run has not loaded its `init`. Its state is {run.state}.")
    raise NotFoundError("The run has no `init`.")


@contextmanager
def _blaming(field: str) -> Iterator[None]:
    try:
        yield
    except NotFoundError as error:
        raise InvalidError.field(field, str(error)) from None

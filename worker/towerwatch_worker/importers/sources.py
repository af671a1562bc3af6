"""Open what an import was asked to read: an upload, or a path in the worker's data roots."""

from collections.abc import Callable, Iterator
from pathlib import Path

from towerwatch.wire.datasets import ImportOptions
from towerwatch.wire.protocol import ImportJob
from towerwatch_worker.child.context import JobContext, JobError
from towerwatch_worker.importers.archives import read_archive
from towerwatch_worker.importers.data_roots import DataRoots
from towerwatch_worker.importers.folder_members import folder_members
from towerwatch_worker.importers.members import TABLE_SUFFIXES, Member

_Advance = Callable[[float], None]


def open_source(
    job: ImportJob, context: JobContext, advance: _Advance
) -> tuple[Iterator[Member], ImportOptions]:
    """The members, and the options with what the path itself says."""
    if job.upload is not None:
        return _uploaded(context.blob(job.upload), job.filename, advance), job.options
    roots = DataRoots(context.data_roots)
    path, options = roots.locate(job.filename), job.options
    if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir():
        if options.manifest not in (None, path.name) or options.chosen_layout not in (
            None,
            "manifest",
        ):
            raise JobError(f"{path} is a manifest, which the options contradict. Name its folder.")
        path, options = path.parent, options.model_copy(update={"manifest": path.name})
    return _on_disk(roots, path, advance), options


def _uploaded(path: Path, filename: str, advance: _Advance) -> Iterator[Member]:
    with path.open("rb") as file:
        yield from read_archive(file, filename, advance)


def _on_disk(roots: DataRoots, path: Path, advance: _Advance) -> Iterator[Member]:
    try:
        if (real := roots.resolve(path)).is_dir():
            yield from folder_members(roots, real, advance)
        else:
            with roots.open_file(real) as file:
                yield from read_archive(file, path.name, advance)
    except OSError as error:
        raise JobError(f"The worker cannot read {path}: {error.strerror}.") from error

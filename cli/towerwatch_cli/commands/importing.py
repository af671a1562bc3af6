"""`towerwatch import tensorboard`, `csv` and `mlflow`."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from towerwatch.api import Api, route
from towerwatch.connection import RefusedError, TowerwatchError
from towerwatch.wire.runs import RunBrief
from towerwatch_cli.exchange import mlflow_runs
from towerwatch_cli.exchange.csv_reading import read_csv
from towerwatch_cli.exchange.event_folders import EventRun, find_runs
from towerwatch_cli.exchange.mlflow_rest import Mlflow
from towerwatch_cli.exchange.mlflow_runs import PARENT_TAG, MlflowRun
from towerwatch_cli.exchange.recognising import KEY_TAG, runs_tagged
from towerwatch_cli.exchange.reporting import import_all
from towerwatch_cli.exchange.source import Point, Source
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Connected, option
from towerwatch_cli.output import remark
from towerwatch_cli.progress import transfer_bar

app = Commands(
    no_args_is_help=True, help="Copy runs from other tools. A second import adds only what is new."
)

Project = Annotated[str, option("--project", "The project of the runs that are new.")]
RunName = Annotated[str | None, option("--name", "The name of the run, if it is new.")]
Json = Annotated[bool, option("--json", "Print what became of each run as JSON.")]
Read = tuple[Source, Iterable[Point]]

_MARKS = {None: None, "point": ".", "comma": ","}
_COMMON_STEMS = ("train", "training", "log", "history", "metrics", "series", "epochs")
"""Such a file's name does not tell its run from others, and its folder's may."""


@app.command()
def tensorboard(
    api: Connected,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A run's folder, or a tree of many runs.")
    ],
    project: Project = "default",
    name: RunName = None,
    json: Json = False,
) -> None:
    """Import the scalars and hyperparameters in event files of TensorFlow or PyTorch."""
    # Here, so that no other command waits for protobuf to load.
    from towerwatch_cli.exchange.event_reading import read_events

    def points(run: EventRun, source: Source) -> Iterator[Point]:
        with transfer_bar() as bar:
            task = bar.add_task(run.name, total=sum(file.stat().st_size for _, file in run.files))
            yield from read_events(run, source, partial(bar.advance, task))

    def read(run: EventRun) -> Read:
        source = Source(str(run.place), name or run.name, project)
        return source, points(run, source)

    runs = find_runs(folder)
    _require_one(name, len(runs))
    import_all(api, [partial(read, run) for run in runs], json=json)


@app.command()
def csv(
    api: Connected,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Each is one run.")],
    project: Project = "default",
    name: RunName = None,
    step_column: Annotated[
        str | None, option("--step-column", "The heading of the steps. Default: step, or epoch.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None,
        option("--decimal", "The decimal mark, where the numbers do not show it."),
    ] = None,
    json: Json = False,
) -> None:
    """Import CSV logs: those of Keras's CSVLogger, a train.log, or an export."""

    def read(file: Path) -> Read:
        place = file.resolve()
        own = f"{place.parent.name}/{place.stem}" if place.stem in _COMMON_STEMS else place.stem
        source = Source(str(place), name or own, project)
        return source, read_csv(file, source, step_column, _MARKS[decimal])

    _require_one(name, len(files))
    import_all(api, [partial(read, file) for file in files], json=json)


@app.command()
def mlflow(
    api: Connected,
    uri: Annotated[str, typer.Argument(metavar="URI", help="A running MLflow server's address.")],
    experiments: Annotated[
        list[str] | None, option("--experiment", "Only this one. May be repeated.", metavar="NAME")
    ] = None,
    project: Annotated[
        str | None, option("--project", "One for all the new runs. Default: their experiment.")
    ] = None,
    no_files: Annotated[bool, option("--no-files", "Leave the artifacts and models.")] = False,
    json: Json = False,
) -> None:
    """Copy runs, with their histories and files. Credentials come from MLflow's variables."""

    def read(origin: Mlflow, run: MlflowRun) -> Read:
        source = mlflow_runs.as_source(origin, run, with_files=not no_files)
        source.project = project or source.project
        parent_id = source.tags.get(PARENT_TAG)
        if parents := parent_id and runs_tagged(api, KEY_TAG, mlflow_runs.identity_of(parent_id)):
            source.tags[PARENT_TAG], source.group = parents[0].id, parents[0].name
        return source, mlflow_runs.points_of(origin, run)

    with closing(Mlflow(uri)) as origin:
        if not (runs := mlflow_runs.list_runs(origin, experiments or [])):
            remark("MLflow has no runs to copy.")
        elif _has_run(api, runs[0].id):  # Addresses cannot tell: a server has many.
            raise TowerwatchError(f"{origin.url} is the server that the runs would be copied to.")
        import_all(api, [partial(read, origin, run) for run in runs], json=json)


def _has_run(api: Api, run: str) -> bool:
    with suppress(RefusedError):
        return api.get(route("runs", run), RunBrief).id == run
    return False


def _require_one(name: str | None, runs: int) -> None:
    if name and runs > 1:
        raise TowerwatchError(f"--name is for one run, and there are {runs}.")

"""The options that several commands share. Every option also reads a TOWERWATCH_* variable."""

from pathlib import Path
from typing import Annotated, Any

import typer

from towerwatch.api import Api
from towerwatch.connection import DEFAULT_SERVER
from towerwatch_cli.groups import MadeBy

DEFAULT_HOME = Path("~/.towerwatch")
_LARGEST_NUMBER = 10**9


def option(flag: str, help: str, *aliases: str, **settings: Any) -> Any:
    variable = "TOWERWATCH_" + flag.removeprefix("--").replace("-", "_").upper()
    check = _sane if "min" in settings else None
    return typer.Option(flag, *aliases, help=help, envvar=variable, callback=check, **settings)


def _sane(value: Any) -> Any:
    """`inf` is above any least value, and cannot be made a size or a date."""
    if isinstance(value, float) and value > _LARGEST_NUMBER:
        raise typer.BadParameter(f"{value:g} is not a number of at most {_LARGEST_NUMBER:,}.")
    return value


def list_limit(help: str, **settings: Any) -> Any:
    """TOWERWATCH_LIMIT is the server's `--limit`, and may well be set where commands are run."""
    return typer.Option("--limit", help=help, envvar="TOWERWATCH_LIST_LIMIT", **settings)


Server = Annotated[str, option("--server", "The server's address.", metavar="URL")]
Token = Annotated[
    str | None, option("--token", "If the server requires one. `ps` shows it: prefer the variable.")
]
Home = Annotated[Path, option("--home", "The folder that holds all data.", metavar="DIR")]
Json = Annotated[bool, option("--json", "Print JSON, as the API gives it.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or the start of it.")]
Follow = Annotated[
    bool, option("--follow", "Show progress to the end, and fail unless the run succeeds.", "-f")
]
Changes = Annotated[
    list[str] | None,
    option("--set", "Set a field of the spec, such as optimizer.name=sgd.", metavar="KEY=VALUE"),
]
RunName = Annotated[str | None, option("--name", "The run's name.")]
Priority = Annotated[int | None, option("--priority", "Higher goes first, and may preempt lower.")]
Submitter = Annotated[
    str | None, option("--submitter", "Whose share of the GPUs it uses. Default: your own.")
]
CheckpointChoice = Annotated[str, option("--checkpoint", "An id, best or latest.")]
Overwrite = Annotated[bool, option("--overwrite", "Replace files that exist.")]


def _connect(server: Server = DEFAULT_SERVER, token: Token = None) -> Api:
    return Api(server, token)


Connected = Annotated[Api, MadeBy(_connect)]

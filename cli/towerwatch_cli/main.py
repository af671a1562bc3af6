"""The `towerwatch` command."""

import sys
from typing import Annotated

import stamina
import typer

from towerwatch import __version__
from towerwatch_cli.commands import (
    backups,
    checkpoints,
    comparing,
    control,
    datasets,
    evaluating,
    examples,
    exporting,
    importing,
    inspecting,
    predicting,
    serving,
    submitting,
    syncing,
    tokens,
    translating,
    viewing,
)
from towerwatch_cli.failures import reported_plainly

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for commands in (
    serving,
    submitting,
    viewing,
    examples,
    comparing,
    control,
    checkpoints,
    predicting,
    evaluating,
    inspecting,
    syncing,
    exporting,
    backups,
):
    app.add_typer(commands.app)
app.add_typer(datasets.app, name="dataset")
app.add_typer(importing.app, name="import")
app.add_typer(tokens.app, name="token")
app.add_typer(translating.app, name="translate")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"towerwatch {__version__}")
        raise typer.Exit


@app.callback()
def _towerwatch(
    _version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Train models on shared GPUs, and track the experiments. Start with `towerwatch up --demo`."""


def main() -> None:
    stamina.instrumentation.set_on_retry_hooks([])
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with reported_plainly():
        app(prog_name="towerwatch")

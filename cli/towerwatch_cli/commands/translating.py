"""`towerwatch translate`: print the spec that does what another program's settings do."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from towerwatch_cli.groups import Commands
from towerwatch_cli.output import say
from towerwatch_cli.translation.unet3d import translate_unet3d

app = Commands(help="Turn another program's settings into a spec.", no_args_is_help=True)

Flags = Annotated[list[str] | None, typer.Argument(help="As train.py takes them.")]

# No `-h`, which would be found in absl's `-height`.
_TAKING_FLAGS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


@app.command(context_settings=_TAKING_FLAGS)
def classifier(flags: Flags = None) -> None:
    """Print the spec for a command line of image-retrieval-tf's train.py."""
    from towerwatch_cli.translation.classifier import translate_classifier  # It loads NumPy.

    say(translate_classifier(flags or []).as_yaml().rstrip())


@app.command(context_settings=_TAKING_FLAGS)
def unet3d(flags: Flags = None) -> None:
    """Print the spec for a command line of 3d-brain-tumor-segmentation's train.py."""
    say(translate_unet3d(flags or []).as_yaml().rstrip())


@app.command()
def solver(
    file: Annotated[str, typer.Argument(help="A solver.prototxt, or - for standard input.")],
) -> None:
    """Print the spec for a Caffe solver file."""
    from towerwatch_cli.translation.solver import translate_solver  # Its parser is slow to load.

    data = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    say(translate_solver(data, "Standard input" if file == "-" else file).as_yaml().rstrip())

"""`towerwatch compare`."""

import typer

app = typer.Typer()

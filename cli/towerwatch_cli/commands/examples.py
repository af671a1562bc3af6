"""`towerwatch examples`."""

import typer

app = typer.Typer()

"""`python -m towerwatch_cli`, for when the command is not on PATH."""

from towerwatch_cli.main import main

main()

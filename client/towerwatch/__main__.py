"""`python -m towerwatch sync`, for an environment that has only the client."""

import argparse
import sys
from pathlib import Path

from towerwatch.connection import TowerwatchError
from towerwatch.tracking.leftovers import sync


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m towerwatch")
    commands = parser.add_subparsers(required=True, dest="command")
    command = commands.add_parser("sync", help="Send what tracked scripts have left on disk.")
    command.add_argument("folder", nargs="?", type=Path, help="A spool, or one run's part of it.")
    command.add_argument("--to", metavar="URL", help="Default: the server that each script named.")
    command.add_argument("--token", help="Default: TOWERWATCH_TOKEN.")
    arguments = parser.parse_args()
    try:
        sync(arguments.folder, arguments.to, arguments.token, print)
    except (TowerwatchError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

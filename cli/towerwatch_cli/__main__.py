"""Where the command starts. `python -m towerwatch_cli` does for when it is not on PATH."""

from towerwatch_cli.loading import loading


def start() -> None:
    with loading():
        from towerwatch_cli.main import main

    main()


if __name__ == "__main__":
    start()

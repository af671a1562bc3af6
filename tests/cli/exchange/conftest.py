"""Import through the command, and read back what the server holds."""

import json

import pytest


@pytest.fixture
def imported(cli):
    """What the command says of each run."""
    return lambda *arguments, **options: json.loads(
        cli("import", *arguments, "--json", **options).out
    )


@pytest.fixture
def stored(server):
    """A run's series by name, each as a list of its points' chosen fields."""

    def read(run, fields=("steps", "values")):
        path = f"/runs/{run['id']}"
        names = server.api.read(path)["summary"]
        found = {name: server.api.read(f"{path}/series", name=name) for name in names}
        return {
            name: list(zip(*(series[field] for field in fields), strict=True))
            for name, series in found.items()
        }

    return read

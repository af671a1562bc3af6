"""Record a release: `python -m tests.releases.record`, which takes a few minutes.

Set `towerwatch.__version__`, run this, and commit the new folder tests/releases/VERSION. The tests
then hold every later change to it:

    surface.json      routes and their schemas (the spec and the card too), roles, commands,
                      environment variables, limits and Prometheus's metrics
    python.txt        the public Python names
    variables.json    the variables of the built-in models
    stored.tar.xz     a home with every kind of record, its backup, and a script's unsent spool
    answers.json.xz   what the API said of that home

A published release's folder never changes. `--again` is for a version that is not yet published,
as when `test_complete.py` finds that the home lacks something.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from tests.releases import homes, surface, variables
from towerwatch import __version__


def main():
    parser = argparse.ArgumentParser(description="Record this version's surface and stored data.")
    parser.add_argument("--again", action="store_true", help="Replace an unpublished version's.")
    release = Path(__file__).parent / __version__
    if not parser.parse_args().again and release.exists():
        parser.error(f"{__version__} is recorded. Raise the version, or give --again.")
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder)
        texts = {
            "surface.json": surface.as_text(surface.today()) + "\n",
            "variables.json": surface.as_text(variables.today()) + "\n",
            "python.txt": surface.python_stub(),
        }
        for name, text in texts.items():
            (draft / name).write_text(text, encoding="utf-8")
        homes.record(draft)
        release.mkdir(exist_ok=True)
        for file in draft.iterdir():
            shutil.copyfile(file, release / file.name)
    print(f"Recorded {release}.")


if __name__ == "__main__":
    main()

"""The pages of the reference, and what writes each."""

from pathlib import Path

from docs.generator import commands, http_api, python, spec

FOLDER = Path(__file__).parents[1] / "reference"
PAGES = {
    "http-api.md": http_api.page,
    "commands.md": commands.page,
    "spec.md": spec.page,
    "python.md": python.page,
}
_NOTICE = "<!-- Made from the code by `python -m docs.generator`. Edit the code, not this. -->"


def text_of(name: str) -> str:
    return "\n\n".join([_NOTICE, *filter(None, PAGES[name]())]) + "\n"

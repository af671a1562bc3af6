"""Print results to standard output and remarks to standard error. Users' text stays text."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime

from pydantic import BaseModel
from rich.cells import cell_len
from rich.console import Console

errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Show control characters, which a terminal would obey."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def say(text: str) -> None:
    print(plain(text), flush=True)


def remark(text: str) -> None:
    errors.print(plain(text))


def print_json(value: BaseModel | Sequence[BaseModel]) -> None:
    def data(model: BaseModel) -> object:
        return json.loads(model.model_dump_json())

    document = data(value) if isinstance(value, BaseModel) else [data(item) for item in value]
    json.dump(document, sys.stdout, indent=2)
    print()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """A line for each row, never cut or wrapped, so that `grep` and `awk` work on it."""
    lines = [[cell(value) for value in row] for row in rows]
    if not lines:
        remark(empty)
        return
    _print_columns([list(header), *lines])


def print_fields(fields: Iterable[tuple[str, object]]) -> None:
    _print_columns([[cell(name), cell(value)] for name, value in fields if value is not None])


def file_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} TB"


def _print_columns(lines: list[list[str]]) -> None:
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (text + " " * (w - cell_len(text)) for text, w in zip(line, widths, strict=True))
        print("  ".join(padded).rstrip())


def cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case float():
            return f"{value:.4g}"
        case datetime():
            return f"{value.astimezone():%Y-%m-%d %H:%M}"
    return plain(" ".join(str(value).split()))

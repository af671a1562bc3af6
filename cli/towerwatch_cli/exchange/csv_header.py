"""Find a CSV log's header, and what each of its columns holds."""

import re
from dataclasses import dataclass
from itertools import islice

from towerwatch.formats.csv_text import DELIMITERS, cell_at, rows_of
from towerwatch_cli.exchange.csv_numbers import is_number
from towerwatch_cli.exchange.source import SPLITS

_STEPS = ("step", "global_step", "steps", "iteration", "iter", "epoch", "epochs")
"""The first of these that a file has is its step."""
_NAMES = ("name", "series", "metric", "key", "tag")
_RUNS = ("run_id", "run", "run_name")
_TIMES = ("wall_time", "walltime", "timestamp")
_PHASES = ("split", "phase", "mode", "stage", "subset", "set")
_OF_SPLIT = re.compile(rf"({'|'.join(SPLITS)})_(.+)")
_HEAD_ROWS, _HEAD_CHARACTERS = 100, 1 << 20


@dataclass(frozen=True)
class Header:
    cells: list[str]
    step: int
    time: int | None
    name: int | None
    """In a file with a row for each point, the column that names its series."""
    values: dict[int, str]
    """The series of each column. With `name`, there is just one such column."""
    run: int | None
    """Other trackers' downloads may hold several runs."""
    phase: int | None
    """Where training and validation take turns in the same columns, the one that says which."""


def find_header(text: str, step_column: str | None) -> tuple[str, int, Header]:
    """The delimiter, and the header with its row. Titles and comments may come before it."""
    found = []
    for delimiter in DELIMITERS:
        rows = list(islice(rows_of(text[:_HEAD_CHARACTERS], delimiter), _HEAD_ROWS))
        for at, (row, cells) in enumerate(rows):
            if (step := step_of(cells, step_column)) is not None:
                below = (other for _, other in rows[at + 1 :] if not other[0].startswith("#"))
                fits = is_number(cell_at(next(below, []), step))
                # A title may have the word too, but its words fit no row of numbers.
                found.append((not fits, delimiter == " ", row, -len(cells), delimiter, cells))
    if not found:
        wanted = f"`{step_column}`" if step_column else "`epoch` or `step`"
        raise ValueError(
            f"it has no header with a column {wanted} beside others. Name the column that counts "
            "the steps with --step-column"
        )
    _, _, row, _, delimiter, cells = min(found)
    return delimiter, row, read_header(cells, step_column)


def step_of(cells: list[str], step_column: str | None) -> int | None:
    """The step's column, if this row is a header."""
    if sum(bool(cell) and not is_number(cell) for cell in cells) < 2:
        return None
    return _first(_words(cells), (_word(step_column),) if step_column else _STEPS)


def read_header(cells: list[str], step_column: str | None) -> Header:
    words = _words(cells)
    step, name, value = (
        step_of(cells, step_column),
        _first(words, _NAMES),
        _first(words, ("value",)),
    )
    assert step is not None
    run, phase = _first(words, _RUNS), _first(words, _PHASES)
    if name is not None and value is not None:
        time = _first(words, (*_TIMES, "time"))
        return Header(cells, step, time, name, {value: cells[value]}, run, phase)
    time = _first(words, _TIMES)
    values = {
        column: _series(cell, words)
        for column, cell in enumerate(cells)
        if column not in (step, time, run) and words[column]
    }
    headings: dict[str, str] = {words[step]: cells[step]}
    for column, series in values.items():
        for known in (series, words[column]):
            if known in headings:
                raise ValueError(
                    f"the columns {headings[known]!r} and {cells[column]!r} are one series. "
                    "Rename one"
                )
        headings[series] = cells[column]
    if any(_OF_SPLIT.fullmatch(word.replace("/", "_")) for word in words):
        phase = None  # The headings say which is which.
    return Header(cells, step, time, None, values, run, phase)


def _series(heading: str, words: list[str]) -> str:
    """The name that Towerwatch's own runs use, so that the curves share a chart."""
    word = _word(heading)
    if "/" in heading:
        return heading
    if split := _OF_SPLIT.fullmatch(word):
        return f"{SPLITS[split[1]]}/{split[2]}"
    if word == "learning_rate" or (word == "lr" and "learning_rate" not in words):
        return "train/learning_rate"
    # Keras marks validation's figures, and leaves training's bare.
    is_training = "epoch" in words and word not in _STEPS and f"train_{word}" not in words
    return f"train/{word}" if is_training else word


def _words(cells: list[str]) -> list[str]:
    """pandas writes its index under no heading, and reads that back as `Unnamed: 0`."""
    words = ["" if cell.startswith("Unnamed: ") else _word(cell) for cell in cells]
    if not words[0] and "loss" in words and _first(words, _STEPS) is None:
        words[0] = "epoch"  # Keras's `History`, saved as a data frame.
    return words


def _word(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.lstrip("# ").lower())


def _first(words: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((words.index(word) for word in wanted if word in words), None)

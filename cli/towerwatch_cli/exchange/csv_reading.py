"""Read the points of a CSV log: a column for each series, or a row for each point."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from towerwatch.connection import TowerwatchError
from towerwatch.formats.csv_cells import unguarded
from towerwatch.formats.csv_text import decode
from towerwatch.wire.base import MAX_STEP
from towerwatch_cli.exchange.csv_header import find_header
from towerwatch_cli.exchange.csv_numbers import Numbers, is_blank, is_number
from towerwatch_cli.exchange.csv_rows import Row, data_rows, without_totals
from towerwatch_cli.exchange.source import SPLITS, Point, Source

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_EARLIEST_TIME = 1e8
"""In 1973."""


def read_csv(
    file: Path, source: Source, step_column: str | None, mark: str | None
) -> Iterator[Point]:
    """Fills in `source` on the way. `mark` is the decimal mark, if the user has named it."""
    data = file.read_bytes()
    try:
        if data.startswith(_WORKBOOKS):
            raise ValueError("it is a workbook or an archive. Save the sheet as CSV")
        text, guessed = decode(data)
        if not text.strip():
            raise ValueError("it is empty")
        if guessed:
            source.remarks.append("It is not UTF-8, so the spelling of its names is a guess.")
        yield from _points(text, source, step_column, mark, saved_at=file.stat().st_mtime)
    except ValueError as error:
        raise TowerwatchError(f"{file}: {error}.") from error


def _points(
    text: str, source: Source, step_column: str | None, mark: str | None, saved_at: float
) -> Iterator[Point]:
    delimiter, top, header = find_header(text, step_column)

    def rows(noted_in: Source) -> Iterator[Row]:
        found = data_rows(text, delimiter, top, header, step_column, noted_in)
        return without_totals(found, noted_in)

    numbers = Numbers(delimiter, mark)
    numeric = _survey(_of_one_run(rows(source)), numbers, source)
    if not numeric:
        raise ValueError("it has no numbers under its header")
    for row in rows(Source("", "")):  # What is left out has been noted.
        step = _number(row, row.header.step, numbers)
        if not step.is_finite() or abs(step) > MAX_STEP or step != int(step):
            raise row.fault(row.header.step, "is not a whole number of at most 15 digits")
        time = _time(row, numbers) if source.timed else None
        source.saw(time := saved_at if time is None else time)
        for column, series in row.header.values.items():
            if series in numeric and not is_blank(row.at(column)[0]):
                yield _name(row, series), int(step), float(_number(row, column, numbers)), time


def _of_one_run(rows: Iterator[Row]) -> Iterator[Row]:
    runs = set()
    for row in rows:
        runs.add(row.at(row.header.run)[0])
        if len(runs) > 1:
            raise ValueError(f"row {row.number} is of another run. Save each run in its own file")
        yield row


def _survey(rows: Iterator[Row], numbers: Numbers, source: Source) -> set[str]:
    """Learn how numbers are spelt, and whether all rows are timed. Returns the series with any."""
    numeric, clocks = set[str](), set[str]()
    unused: dict[str, str | None] = {}
    for row in rows:
        header = row.header
        for column, cell in enumerate(row.cells):
            series, heading = header.values.get(column), header.cells[column]
            if column == header.name or is_blank(cell) or (column == header.phase and row.split):
                continue
            if series is not None or column in (header.step, header.time):
                numbers.learn(cell, heading, whole=column == header.step)
            if series is not None and (series in numeric or is_number(cell)):
                numeric.add(series)
            elif column == header.time:
                clocks.add(heading)
            elif column != header.step:
                unused[heading or f"column {column + 1}"] = series
        source.timed = source.timed and _time(row, numbers) is not None
    if lost := [heading for heading, series in unused.items() if series not in numeric]:
        source.remarks.append(f"Left out, as they are not series of numbers: {', '.join(lost)}.")
    if clocks and not source.timed:
        source.remarks.append(
            f"The column {min(clocks)} is left out: not every row has a Unix time there, or an "
            "ISO time with its zone."
        )
    return numeric


def _number(row: Row, column: int, numbers: Numbers) -> Decimal:
    try:
        value = numbers.read(*row.at(column))
    except ValueError as doubt:
        raise row.fault(column, str(doubt)) from None
    if value is None:
        raise row.fault(column, "is not a number")
    return value


def _time(row: Row, numbers: Numbers) -> float | None:
    """Seconds since the start are no date. An export's times are kept, whatever they are."""
    time = numbers.moment(*row.at(row.header.time))
    return None if time is not None and time < _EARLIEST_TIME and row.header.name is None else time


def _name(row: Row, series: str) -> str:
    if row.header.name is not None:
        if not (series := unguarded(row.at(row.header.name)[0])):
            raise row.fault(row.header.name, "is not a name")
        if series.partition("/")[0] in SPLITS:
            return series
    return f"{split}/{series.removeprefix('train/')}" if (split := row.split) else series

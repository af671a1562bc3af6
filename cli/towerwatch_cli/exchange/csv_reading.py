"""Read the points of a CSV log: a column for each series, or a row for each point."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from towerwatch.connection import TowerwatchError
from towerwatch.formats.csv_cells import unguarded
from towerwatch.formats.csv_text import cell_at, decode, measured_rows
from towerwatch.wire.base import MAX_STEP
from towerwatch_cli.exchange import csv_numbers
from towerwatch_cli.exchange.csv_header import Header, find_header, read_header, step_of
from towerwatch_cli.exchange.csv_numbers import is_blank, is_mangled, is_number
from towerwatch_cli.exchange.source import Point, Source

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class _Row:
    number: int
    cells: list[str]
    header: Header

    def at(self, column: int | None) -> str:
        return cell_at(self.cells, column)

    def fault(self, column: int, wanted: str) -> ValueError:
        heading = self.header.cells[column]
        return ValueError(f"row {self.number}: {self.at(column)!r} under {heading} is not {wanted}")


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

    def rows(remarks: list[str]) -> Iterator[_Row]:
        return _rows(text, delimiter, top, header, step_column, remarks)

    cells = (
        (row.number, row.at(column))
        for row in rows([])
        for column in (row.header.step, row.header.time, *row.header.values)
    )
    is_told = mark is not None
    mark = mark or csv_numbers.decimal_mark(cells, delimiter)
    numeric, ignored, source.timed = _survey(rows(source.remarks), mark)
    if not numeric:
        raise ValueError("it has no numbers under its header")
    if ignored:
        source.remarks.append(f"Left out, as they are not series of numbers: {', '.join(ignored)}.")

    for row in rows([]):
        step = _step(row, mark)
        time = csv_numbers.moment(row.at(row.header.time), mark) if source.timed else saved_at
        assert time is not None
        source.saw(time)
        for column, series in row.header.values.items():
            if series in numeric and not is_blank(row.at(column)):
                value = csv_numbers.number(row.at(column), mark)
                if value is None or (not is_told and is_mangled(row.at(column))):
                    raise row.fault(column, f"a number, with {mark!r} as the decimal mark")
                yield _name(row) or series, step, float(value), time


def _rows(
    text: str, delimiter: str, top: int, header: Header, step_column: str | None, remarks: list[str]
) -> Iterator[_Row]:
    """The rows of data. A log that was appended to may repeat its header, or bring a new one."""
    stray: tuple[int, str] | None = None  # Harmless at the end, and a fault before more data.
    for number, cells, width in measured_rows(text, delimiter):
        is_comment = cells[0].startswith("#") and not is_number(cell_at(cells, header.step))
        if number <= top or is_comment:
            continue
        if not is_number(step := cell_at(cells, header.step)):
            if step_of(cells, step_column) is not None:
                header = read_header(cells, step_column)
            else:
                stray = stray or (number, f"has {step!r} for its {header.cells[header.step]}")
        elif stray:
            raise ValueError(f"row {stray[0]} {stray[1]}")
        elif len(cells) > len(header.cells):
            raise ValueError(f"row {number} {_misfit(len(cells), header)}")
        elif width < len(header.cells):
            stray = number, _misfit(width, header)
        else:
            yield _Row(number, cells, header)
    if stray:
        remarks.append(f"Row {stray[0]} {stray[1]}, so it is left out, with any after it.")


def _misfit(width: int, header: Header) -> str:
    return f"has {width} cells where the header has {len(header.cells)}"


def _survey(rows: Iterator[_Row], mark: str) -> tuple[set[str], list[str], bool]:
    """The series that have a number, the columns that are lost, and whether every row is timed."""
    numeric: set[str] = set()
    unused: dict[str, str | None] = {}
    timed, clocks, runs = True, set(), set()
    for row in rows:
        header = row.header
        runs.add(row.at(header.run))
        if len(runs) > 1:
            raise ValueError(f"row {row.number} is of another run. Save each run in its own file")
        timed = timed and csv_numbers.moment(row.at(header.time), mark) is not None
        for column, cell in enumerate(row.cells):
            series = header.values.get(column)
            if series in numeric or column in (header.step, header.name) or is_blank(cell):
                continue
            if column == header.time:
                clocks.add(header.cells[column])
            elif series is not None and is_number(cell):
                numeric.add(series)
            else:
                unused[header.cells[column] or f"column {column + 1}"] = series
    ignored = [heading for heading, series in unused.items() if series not in numeric]
    return numeric, ignored + ([] if timed else sorted(clocks)), timed


def _step(row: _Row, mark: str) -> int:
    step = csv_numbers.number(row.at(row.header.step), mark)
    if step is None or not step.is_finite() or abs(step) > MAX_STEP or step != int(step):
        raise row.fault(row.header.step, "a whole number of at most 15 digits")
    return int(step)


def _name(row: _Row) -> str | None:
    if row.header.name is None:
        return None
    if not (name := unguarded(row.at(row.header.name))):
        raise row.fault(row.header.name, "a name")
    return name

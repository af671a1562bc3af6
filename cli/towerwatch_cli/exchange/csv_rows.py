"""Tell a CSV log's rows of data from its titles, comments, repeated headers and totals."""

from collections.abc import Iterator
from dataclasses import dataclass

from towerwatch.formats.csv_text import cell_at, measured_rows
from towerwatch_cli.exchange.csv_header import Header, read_header, step_of
from towerwatch_cli.exchange.csv_numbers import is_blank, is_number
from towerwatch_cli.exchange.source import SPLITS, Source


@dataclass(frozen=True)
class Row:
    number: int
    cells: list[str]
    header: Header

    def at(self, column: int | None) -> tuple[str, str]:
        """The cell, and its heading."""
        return cell_at(self.cells, column), cell_at(self.header.cells, column)

    @property
    def split(self) -> str | None:
        return SPLITS.get(cell_at(self.cells, self.header.phase).lower())

    def fault(self, column: int, what: str) -> ValueError:
        cell, heading = self.at(column)
        return ValueError(f"row {self.number}: {cell!r} under {heading} {what}")


def data_rows(
    text: str, delimiter: str, top: int, header: Header, step_column: str | None, source: Source
) -> Iterator[Row]:
    """Those below row `top`. A log that was appended to may repeat its header, or change it."""
    stray = None  # Harmless at the end, and a fault before more data.
    for number, cells, width in measured_rows(text, delimiter):
        has_step = is_number(cell_at(cells, header.step))
        if number <= top or (cells[0].startswith("#") and not has_step):
            continue
        if not has_step and step_of(cells, step_column) is not None:
            header = read_header(cells, step_column)
        elif not has_step and not any(map(is_number, cells)):
            source.left_out["row with no numbers"] += 1
        elif not has_step:
            step, heading = Row(number, cells, header).at(header.step)
            stray = stray or f"{number} has {step!r} for its {heading or 'step'}"
        elif stray or len(cells) > len(header.cells):
            raise ValueError(f"row {stray or _misfit(number, len(cells), header)}")
        elif width < len(header.cells):
            stray = _misfit(number, width, header)
        elif not all(is_blank(cell_at(cells, column)) for column in header.values):
            yield Row(number, cells, header)
    if stray:
        source.remarks.append(f"Row {stray}, so it is left out, with any after it.")


def without_totals(rows: Iterator[Row], source: Source) -> Iterator[Row]:
    """Where names come first, a row of totals has a step too. And a series may be called total."""
    total = greatest = 0.0
    for row in rows:
        cell = cell_at(row.cells, row.header.step)
        step = float(cell) if cell.isdecimal() else 0
        if row.cells[0].lower() in ("total", "sum") and step == total > greatest:
            source.remarks.append(f"Row {row.number} sums those above, so it is left out.")
        else:
            total, greatest = total + step, max(greatest, step)
            yield row


def _misfit(number: int, width: int, header: Header) -> str:
    return f"{number} has {width} cells where the header has {len(header.cells)}"

"""Tell whether a table is a manifest, and which of its columns hold paths, labels and splits."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from towerwatch.formats.csv_text import DELIMITERS, cell_at, lines_of, rows_of
from towerwatch.wire.datasets import ImportOptions
from towerwatch_worker.importers.manifest_paths import Pictures, path_in
from towerwatch_worker.importers.members import Name, has_picture_suffix
from towerwatch_worker.importers.split_names import split_meant
from towerwatch_worker.importers.tables import Rows

_PATH = re.compile(
    "(image|img|picture|photo|file|full|relative)?(file)?(path|name|uri|url|id|)s?", re.IGNORECASE
)
_LABEL = re.compile(
    "(image|true)?(labels?|class|classes|classlabel|category|target)(name|id|index|idx)?",
    re.IGNORECASE,
)
_SPLIT = re.compile("(data|dataset)?(split|set|subset|partition)|isvalid", re.IGNORECASE)
_SAMPLE = 200


class NoManifestError(Exception):
    """Why a table gives no labels, as the rest of a sentence that starts with its name."""


class UnclearError(NoManifestError):
    """It is meant to give labels, but could do so in several ways."""


@dataclass(frozen=True)
class Columns:
    header: list[str]
    """Empty if the table has none."""
    rows: Rows
    path: int
    label: int
    split: int | None
    label_is_guessed: bool

    @property
    def split_is_flag(self) -> bool:
        return _bare(cell_at(self.header, self.split)) == "isvalid"


def find_columns(
    text: str, beside: Name, pictures: Pictures, options: ImportOptions, *, needed: bool
) -> Columns:
    """Cells decide the delimiter and the paths: headers come in any language, or not at all.

    `needed` says that there are no class folders to fall back on.
    """
    count = sum(1 for _ in lines_of(text))
    # A short table's 0, 1, 2 are epochs or classes, and only by chance 0.png, 1.png and 2.png.
    numbers = needed or count > pictures.count / 2
    lines = lines_of(text)
    sample = [*islice(lines, _SAMPLE), *islice(lines, 0, None, count // _SAMPLE + 1)]
    hits = {
        delimiter: _hits(sample, delimiter, beside, pictures, numbers=numbers)
        for delimiter in DELIMITERS
    }
    delimiter = max(hits, key=lambda delimiter: max(hits[delimiter].values(), default=0))
    if not (counts := hits[delimiter]):
        raise NoManifestError("has no column that names any of the pictures")
    rows = Rows(pictures.ledger, rows_of(text, delimiter))
    header = _take_header(rows, max(counts, key=counts.__getitem__), pictures, options)
    path = _path_column(header, counts, options.path_column)
    others = sorted({n for _, cells in rows for n, cell in enumerate(cells) if cell} - {path})
    label = _named_label(header, rows, others, options.label_column)
    split = _split_column(header, rows, [n for n in others if n != label])
    if label is not None:
        return Columns(header, rows, path, label, split, label_is_guessed=False)
    # A column without a heading is a data frame's index, or the spill of an unquoted comma.
    rest = [n for n in others if n != split and (cell_at(header, n) or not header)]
    if len(rest) != 1:
        choice = f". Set label_column to one of {_listed(header, rest)}" if rest else ""
        raise NoManifestError(f"names pictures, but has no column `label` or `class`{choice}")
    return Columns(header, rows, path, rest[0], split, label_is_guessed=True)


def _hits(
    lines: list[str], delimiter: str, beside: Name, pictures: Pictures, *, numbers: bool
) -> dict[int, float]:
    """How many pictures each column names. A bare id counts less: it may be a row's number."""
    found: dict[int, dict[Name, float]] = {}
    for line in lines:
        for _, cells in rows_of(line, delimiter):
            for column, path in enumerate(map(path_in, cells)):
                counts = path and (numbers or not cells[column].isdecimal())
                if counts and pictures.matching(path, beside, shared=len(path)):
                    weight = 1 if has_picture_suffix(path) else 0.1
                    # With the wrong delimiter a whole line can end like a path.
                    found.setdefault(column, {})[path] = weight / (1 if len(cells) > 1 else 100)
    return {column: sum(paths.values()) for column, paths in found.items()}


def _take_header(rows: Rows, column: int, pictures: Pictures, options: ImportOptions) -> list[str]:
    """Remove it and the titles above it. Rows whose files are missing may stand below it."""
    asked = {_bare(name) for name in (options.path_column, options.label_column) if name}
    best: tuple[int, int, list[str]] | None = None
    first = 0
    for number, cells in rows:
        path = path_in(cell_at(cells, column))
        if path and (has_picture_suffix(path) or pictures.matching(path, (), len(path))):
            first = number
            break
        if len(cells) > 1:
            patterns = (_PATH, _LABEL, _SPLIT)
            words = filter(None, map(_bare, cells))
            known = sum(w in asked or any(p.fullmatch(w) for p in patterns) for w in words)
            if best is None or known >= best[0]:
                best = known, number, cells
    above, header = best[1:] if best else (first, [])
    rows.drop(above, header)
    return header


def _path_column(header: list[str], counts: dict[int, float], asked: str | None) -> int:
    if asked:
        return _asked_for("path_column", asked, header, sorted(counts))
    likely = [n for n, count in counts.items() if count > max(counts.values()) / 2]
    named = [n for n in likely if _is_headed(header, n, _PATH)] or likely
    if len(named) > 1:
        raise UnclearError(f"names pictures in {_listed(header, named)}. Set path_column to one")
    return named[0]


def _named_label(header: list[str], rows: Rows, others: list[int], asked: str | None) -> int | None:
    if asked:
        return _asked_for("label_column", asked, header, others)
    named = [n for n in others if _is_headed(header, n, _LABEL)]
    if len(named) < 2:
        return named[0] if named else None
    # A class's number beside its name is no ambiguity.
    combinations = {tuple(cell_at(cells, n) for n in named) for _, cells in rows}
    values = dict(zip(named, map(set, zip(*combinations, strict=True)), strict=True))
    worded = [n for n in named if not all(value.isdecimal() for value in values[n] if value)]
    if len(worded) != 1 or any(len(values[n]) != len(combinations) for n in named):
        raise UnclearError(f"has labels in {_listed(header, named)}. Set label_column to one")
    return worded[0]


def _split_column(header: list[str], rows: Rows, others: list[int]) -> int | None:
    def holds_splits(column: int) -> bool:
        cells = (cell for _, cells in rows if (cell := cell_at(cells, column)))
        votes = Counter(split_meant(cell) is not None for cell in cells)
        return votes[True] > votes[False]

    named = [n for n in others if _is_headed(header, n, _SPLIT)]
    found = [n for n in named if holds_splits(n)] or list(filter(holds_splits, others)) or named
    if len(found) > 1:
        raise UnclearError(f"has splits in {_listed(header, found)}. Remove all but one")
    return found[0] if found else None


def _asked_for(option: str, asked: str, header: list[str], possible: list[int]) -> int:
    found = [n for n in possible if _bare(cell_at(header, n)) == _bare(asked)]
    found = found or [n for n in possible if str(n + 1) == asked]
    if len(found) != 1:
        choices = _listed(header, possible) or "nothing"
        raise UnclearError(f"has no single column {asked!r} for {option}. It can be {choices}")
    return found[0]


def _is_headed(header: list[str], column: int, pattern: re.Pattern[str]) -> bool:
    word = _bare(cell_at(header, column))
    return bool(word and pattern.fullmatch(word))


def _bare(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).casefold()


def _listed(header: list[str], columns: list[int]) -> str:
    return ", ".join(
        f"{name!r} (column {n + 1})" if (name := cell_at(header, n)) else f"column {n + 1}"
        for n in columns
    )

"""A prediction's items as CSV, in which no file's or class's name can become a formula."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from towerwatch.formats.predicted_items import PredictedItems

_NEEDS_APOSTROPHE = ("=", "+", "-", "@", "'")
"""The apostrophe itself is here so that taking one off always gives the name back."""
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def write_rows(file: Path, items: PredictedItems, classes: Sequence[str], *, heading: bool) -> None:
    columns = list(_columns(items))
    with file.open("w", encoding="utf-8", newline="") as out:
        if heading:
            out.write(",".join(columns) + "\n")
        for row, (source, error) in enumerate(zip(items.sources, items.errors, strict=True)):
            cells = ["", *_results(items, row, classes)] if error is None else [_text(error)]
            empty = [""] * (len(columns) - 1 - len(cells))
            out.write(",".join([_text(source), *cells, *empty]) + "\n")


def _columns(items: PredictedItems) -> Iterator[str]:
    yield from ("source", "error", "prediction", "probability")
    for rank in range(2, items.labels.shape[1] + 1):
        yield from (f"prediction_{rank}", f"probability_{rank}")
    yield from (f"embedding_{n}" for n in range(items.embeddings.shape[1]))


def _results(items: PredictedItems, row: int, classes: Sequence[str]) -> Iterator[str]:
    for label, probability in zip(items.labels[row], items.probabilities[row], strict=True):
        yield from (_text(classes[label]), _number(probability))
    yield from map(_number, items.embeddings[row])


def _text(text: str) -> str:
    """Always in quotes: where the separator is a semicolon, one inside would start a new cell."""
    guard = "'" if text.startswith(_NEEDS_APOSTROPHE) or text[:1].isspace() else ""
    return '"' + guard + text.replace('"', '""') + '"'


def _number(value: np.float32) -> str:
    """The fewest digits that give the same float32 back."""
    text = str(value)
    return _NOT_FINITE.get(text, text)

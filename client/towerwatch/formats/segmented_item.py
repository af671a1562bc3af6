"""One item of a segmenter's prediction. Its mask is a file of its own."""

from pathlib import Path

from towerwatch.formats.arrays import read_arrays, write_arrays
from towerwatch.wire.predictions import PredictionItem

_KIND, _VERSION = "segmented item", 1


def write_item(path: Path, item: PredictionItem) -> None:
    write_arrays(path, _KIND, _VERSION, {}, item.model_dump(mode="json", exclude_defaults=True))


def decode_item(data: bytes) -> PredictionItem:
    return PredictionItem.model_validate(read_arrays(data, _KIND, _VERSION)[1])

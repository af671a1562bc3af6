"""Read a `dataset.json`, as the Decathlon and nnU-Net v1 write it, or as nnU-Net v2 does."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from towerwatch.wire.base import made_storable
from towerwatch_worker.child.context import JobError

_NUMBER = re.compile(r"\s*-?\d{1,7}(\.0*)?\s*")


@dataclass(frozen=True)
class Description:
    """Empty where there is no file."""

    modalities: list[str] = field(default_factory=list)
    labels: dict[int, str | None] = field(default_factory=dict)
    """Each value that masks may have. One that is only part of a region has no name."""
    regions: dict[str, list[int]] = field(default_factory=dict)
    images: list[str] = field(default_factory=list)
    """The paths of the training images, if it lists them."""


def read_description(data: bytes, file: str) -> Description:
    with _parsed(data, file) as content:
        modalities = _modalities(content)
        labels, regions = _labels(content.get("labels") or {})
    training = content.get("training")
    entries = training if isinstance(training, list) else []
    images = [entry.get("image") for entry in entries if isinstance(entry, dict)]
    return Description(
        modalities, labels, regions, [_text(i) for i in images if isinstance(i, str)]
    )


def read_modalities(data: bytes, file: str) -> list[str]:
    """Whatever is wrong with its labels."""
    with _parsed(data, file) as content:
        return _modalities(content)


@contextmanager
def _parsed(data: bytes, file: str) -> Iterator[dict[str, Any]]:
    try:
        if not isinstance(content := json.loads(data), dict):
            raise ValueError("it should be one object in braces")
        yield content
    except UnicodeDecodeError as error:
        raise JobError(f"{file} is not UTF-8 (at byte {error.start}). Save it so.") from error
    except (ValueError, RecursionError) as error:
        raise JobError(f"{file} cannot be read: {error}. Mend it, or remove it.") from error


def _modalities(content: dict[str, Any]) -> list[str]:
    given = content.get("channel_names") or content.get("modality") or {}
    entries = _entries([given] if isinstance(given, str) else given, "the modalities")
    numbered = {_number(key): name for key, name in entries}
    if set(numbered) != set(range(len(entries))) or not all(
        isinstance(name, str) for name in numbered.values()
    ):
        raise ValueError('the modalities should be numbered from 0, as in {"0": "CT"}')
    return [_text(numbered[number]) for number in range(len(numbered))]


def _labels(given: Any) -> tuple[dict[int, str | None], dict[str, list[int]]]:
    labels: dict[int, str | None] = {}
    regions = {}
    for left, right in _entries(given, "the labels"):
        is_by_value = _number(left) is not None and isinstance(right, str)
        key, value = (right, left) if is_by_value else (left, right)
        numbers = [_number(one) for one in (value if isinstance(value, list) else [value])]
        values = sorted({number for number in numbers if number is not None})
        if not values or None in numbers:
            raise ValueError(
                f'the label {key!r} is {value!r}, and should be as in {{"1": "liver"}}, '
                '{"liver": 1} or {"organs": [1, 2]}'
            )
        name = _text(key)
        if name == "ignore":  # nnU-Net's mark for voxels that nobody has labelled: no structure.
            continue
        if len(values) > 1:
            regions[name] = values
        elif not labels.get(values[0]):
            labels[values[0]] = name
        labels |= {number: None for number in values if number not in labels}
    return labels, regions


def _entries(given: Any, what: str) -> list[tuple[Any, Any]]:
    if isinstance(given, list):
        return list(enumerate(given))
    if not isinstance(given, dict):
        raise ValueError(f"{what} should be an object in braces")
    return list(given.items())


def _number(value: Any) -> int | None:
    return int(float(value)) if _NUMBER.fullmatch(str(value)) else None


def _text(value: Any) -> str:
    return " ".join(made_storable(str(value)).split())

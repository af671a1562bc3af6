"""How much Towerwatch takes. These are set on the server, and go out with each job."""

import difflib
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, Self

from pydantic import Field, ValidationError

from towerwatch.wire.base import MAX_NAME_LENGTH, MAX_STEP, Reply

LimitName = Literal[
    "body_bytes",
    "json_depth",
    "json_values",
    "json_fields",
    "upload_bytes",
    "name_length",
    "series_per_run",
    "filter_length",
    "open_streams",
    "connections",
    "failed_sign_ins",
    "reserve_bytes",
    "archive_members",
    "archive_links",
    "unpacked_bytes",
    "archive_growth",
    "file_bytes",
    "pixels",
    "voxels",
    "probabilities",
    "classes",
    "model_parameters",
]

_BINARY = {"TiB": 1 << 40, "GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10}
_BYTES = _BINARY | {"TB": 10**12, "GB": 10**9, "MB": 10**6, "kB": 10**3, "B": 1}
_COUNTS = {"k": 10**3, "M": 10**6, "G": 10**9}
_AMOUNT = re.compile(r"([0-9][0-9_]{0,30}(?:\.[0-9]{1,9})?) ?([A-Za-z]*)")


def _limit(default: int, least: int = 1, most: int = MAX_STEP) -> int:
    return Field(default, ge=least, le=most)


class Limits(Reply):
    """docs/limits.md says what each counts."""

    # The batches of Towerwatch's own clients must fit, and SQLite holds no value over 1 GB.
    body_bytes: int = _limit(64 << 20, least=4 << 20, most=512 << 20)
    # A report nests this deep. Clients' parsers stop at 200, and replies add levels to a param.
    json_depth: int = _limit(64, least=16, most=128)
    json_values: int = _limit(5_000_000, least=500_000)
    json_fields: int = _limit(250_000, least=10_000)
    upload_bytes: int = _limit(1 << 40)
    # Towerwatch's own names, such as those of a spec's fields, must fit.
    name_length: int = _limit(MAX_NAME_LENGTH, least=100, most=MAX_NAME_LENGTH)
    series_per_run: int = _limit(100_000)
    # An import searches by a path. A filter is in a URL, and httptools parses 64 KiB of one.
    filter_length: int = _limit(16_000, least=5000, most=60_000)
    open_streams: int = _limit(256)
    connections: int = _limit(4096, least=16)
    failed_sign_ins: int = _limit(20)
    # SQLite's write-ahead log grows by 4 MB before it is reused.
    reserve_bytes: int = _limit(64 << 20, least=8 << 20)

    archive_members: int = _limit(20_000_000)
    archive_links: int = _limit(2_000_000)
    unpacked_bytes: int = _limit(4 << 40)
    archive_growth: int = _limit(200)
    file_bytes: int = _limit(256 << 20)
    pixels: int = _limit(200_000_000)
    voxels: int = _limit(1 << 28)
    probabilities: int = _limit(1 << 31)
    classes: int = _limit(6000)
    model_parameters: int = _limit(1_000_000_000)

    @classmethod
    def parse(cls, settings: Iterable[str]) -> Self:
        """From texts such as `upload_bytes=10GiB`. Raises `ValueError`."""
        try:
            return cls(**dict(map(_setting, settings)))
        except ValidationError as error:
            first = error.errors()[0]
            name, ((bound, value),) = str(first["loc"][0]), first["ctx"].items()
            side = "least" if bound == "ge" else "most"
            raise ValueError(f"{name} must be at {side} {spelt(name, value)}.") from None

    def stated(self, name: LimitName) -> str:
        """The sentence that ends a refusal."""
        value = spelt(name, getattr(self, name))
        if all(getattr(rule, "le", None) != getattr(self, name) for rule in _rules(name)):
            return f"The limit is {value}; the server's `--limit {name}=...` raises it."
        return f"The limit is {value}, and `{name}` can be set no higher."


def spelt(name: str, value: int) -> str:
    if not name.endswith("_bytes"):
        return f"{value:,}"
    whole = (f"{value // size} {unit}" for unit, size in _BINARY.items() if value % size == 0)
    return next(whole, f"{value:,} bytes")


def _rules(name: str) -> list[object]:
    return Limits.model_fields[name].metadata


def _setting(text: str) -> tuple[str, int]:
    given, equals, amount = map(str.strip, text.partition("="))
    if not equals:
        raise ValueError(f"expected NAME=VALUE, such as upload_bytes=10GiB, and got {text!r}.")
    if (name := given.replace("-", "_")) not in Limits.model_fields:
        near = difflib.get_close_matches(name, Limits.model_fields, n=1)
        hint = f"Did you mean {near[0]}?" if near else f"They are {', '.join(Limits.model_fields)}."
        raise ValueError(f"there is no limit {given!r}. {hint}")
    units, example = (_BYTES, "10GiB or 500MB") if name.endswith("_bytes") else (_COUNTS, "20M")
    sizes = {"": 1} | {unit.lower(): size for unit, size in units.items()}
    if (match := _AMOUNT.fullmatch(amount)) and (size := sizes.get(match[2].lower())):
        value = Decimal(match[1]) * size
        if size > 1 or value == int(value):
            return name, int(value)
    raise ValueError(f"{name} takes a whole number, or one such as {example}, and got {amount!r}.")

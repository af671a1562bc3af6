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


def _limit(default: int, counts: str, least: int = 1, most: int = MAX_STEP) -> int:
    return Field(default, ge=least, le=most, description=counts)


class Limits(Reply):
    # The batches of Towerwatch's own clients must fit, and SQLite holds no value over 1 GB.
    body_bytes: int = _limit(64 << 20, "A body that is not a file.", least=4 << 20, most=512 << 20)
    # A report nests this deep. Clients' parsers stop at 200, and replies add levels to a param.
    json_depth: int = _limit(64, "Levels of lists and objects in a body.", least=16, most=128)
    json_values: int = _limit(5_000_000, "A body's values, at any level.", least=500_000)
    json_fields: int = _limit(250_000, "A body's values that have a key.", least=10_000)
    upload_bytes: int = _limit(1 << 40, "One upload, run's file, artifact or checkpoint.")
    # Towerwatch's own names, such as those of a spec's fields, must fit.
    name_length: int = _limit(
        MAX_NAME_LENGTH,
        "Characters in the name of a run, series, param, tag, file or the like.",
        least=100,
        most=MAX_NAME_LENGTH,
    )
    series_per_run: int = _limit(100_000, "The series of a tracked run.")
    # An import searches by a path. A filter is in a URL, and httptools parses 64 KiB of one.
    filter_length: int = _limit(
        16_000, "Characters in a search's `filter`.", least=5000, most=60_000
    )
    open_streams: int = _limit(256, "Event streams. At most half of `connections`.")
    connections: int = _limit(4096, "Open connections.", least=16)
    failed_sign_ins: int = _limit(20, "Different wrong tokens from one address in five minutes.")
    # SQLite's write-ahead log grows by 4 MB before it is reused.
    reserve_bytes: int = _limit(64 << 20, "What is held back for a full disk.", least=8 << 20)

    archive_members: int = _limit(
        20_000_000, "Files, folders and TFRecords in an archive or a folder."
    )
    archive_links: int = _limit(2_000_000, "Links in an archive.")
    unpacked_bytes: int = _limit(4 << 40, "What an archive or a folder comes to.")
    archive_growth: int = _limit(200, "Its unpacked size over its own, once past 1 GiB.")
    file_bytes: int = _limit(256 << 20, "One picture, manifest or TFRecord.")
    pixels: int = _limit(200_000_000, "Of one picture, by its header.")
    voxels: int = _limit(1 << 28, "Of one case, over all its modalities.")
    probabilities: int = _limit(1 << 31, "A resampled case's voxels times the classes.")
    classes: int = _limit(6000, "Of a data set that a run is submitted on.")
    model_parameters: int = _limit(
        1_000_000_000, "Of a model, or of one tensor in a file of weights."
    )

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

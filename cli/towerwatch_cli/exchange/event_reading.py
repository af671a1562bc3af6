"""Read a run's scalars and hyperparameters from its event files, and count the rest."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from google.protobuf.message import DecodeError
from pydantic import JsonValue

from towerwatch.connection import TowerwatchError
from towerwatch.formats.record_frames import (
    HEAD_BYTES,
    BrokenFramingError,
    Unread,
    read_frames,
    records_opener,
)
from towerwatch.wire.base import MAX_STEP
from towerwatch.wording import counted
from towerwatch_cli.exchange.event_folders import EventRun
from towerwatch_cli.exchange.event_messages import Event, Hparams
from towerwatch_cli.exchange.source import Point, Source

_LARGEST_EVENT = 64 << 20
_HEADER_BYTES = 12
_SCALAR_CLASS, _FAILURE = 1, 2
_TENSOR_TYPES: dict[int, tuple[Any, str]] = {
    1: ("<f4", "floats"),
    2: ("<f8", "doubles"),
    3: ("<i4", "ints"),
    4: ("u1", "ints"),
    5: ("<i2", "ints"),
    6: ("i1", "ints"),
    9: ("<i8", "int64s"),
    10: ("?", "bools"),
    14: (ml_dtypes.bfloat16, "halves"),
    17: ("<u2", "ints"),
    19: ("<f2", "halves"),
    22: ("<u4", "uint32s"),
    23: ("<u8", "uint64s"),
}
"""By TensorFlow's number: the type of its raw bytes, and the list that is used in their place."""
_KINDS = {
    **dict.fromkeys(("image", "images"), "image"),
    **dict.fromkeys(("histogram", "histograms", "old_histogram"), "histogram"),
    **dict.fromkeys(("graph_keras_model", "graph_run_metadata_graph"), "graph"),
    "audio": "sound",
    "text": "text",
    "pr_curves": "curve of precision and recall",
}


def read_events(run: EventRun, source: Source, advance: Callable[[int], None]) -> Iterator[Point]:
    """Fills in `source` on the way. `advance` is told of the bytes that have been read."""
    plugins: dict[str, str] = {}  # A writer may name a tag's plug-in only with its first value.
    has_events = False
    for prefix, file in run.files:
        for event in _events(file, source, advance):
            has_events = True
            source.saw(time := event.wall_time)
            if event.graph or event.meta_graph:
                source.left_out["graph"] += 1
            for value in event.summary.values:
                name = prefix + _text(value.tag or value.node_name)
                if (number := _number(value, name, plugins, source)) is not None:
                    yield name, event.step, number, time
    if not has_events:
        raise TowerwatchError(" ".join([f"{run.place} holds no events.", *source.remarks]))


def _events(file: Path, source: Source, advance: Callable[[int], None]) -> Iterator[Any]:
    with file.open("rb") as raw:
        head = raw.read(HEAD_BYTES)
        if (opener := records_opener(head)) is None:
            if len(head) >= _HEADER_BYTES:
                source.remarks.append(f"{file} is left out: it is not an event file.")
            return
        number = told = raw.seek(0)
        try:
            for number, frame in enumerate(read_frames(opener(raw), _LARGEST_EVENT, _idle), 1):
                if (event := _parsed(frame, source)) is not None:
                    yield event
                if number % 1000 == 0:
                    advance(raw.tell() - told)
                    told = raw.tell()
        except BrokenFramingError as error:
            read = counted(number, "event")
            source.remarks.append(f"{file} {error} after {read}, and was read up to there.")
        advance(raw.tell() - told)


def _idle() -> None:
    """Nobody waits for a sign of life from an import."""


def _parsed(frame: bytes | Unread, source: Source) -> Any:
    if isinstance(frame, Unread) and not frame.damaged:
        source.left_out[f"event of over {_LARGEST_EVENT >> 20} MiB"] += 1
        return None
    try:
        if isinstance(frame, bytes):
            return Event.FromString(frame)
    except DecodeError:
        pass
    source.left_out["event with damaged bytes"] += 1
    return None


def _number(value: Any, name: str, plugins: dict[str, str], source: Source) -> float | None:
    """A scalar's value. Anything else is taken in as params, or counted."""
    if value.HasField("simple_value"):
        return float(value.simple_value)
    if value.metadata.data_class == _SCALAR_CLASS:
        plugins[name] = "scalars"
    elif value.metadata.plugin.name:
        plugins[name] = _text(value.metadata.plugin.name)
    kind = plugins.get(name, "")
    if kind == "hparams":
        _take_hparams(value.metadata.plugin.content, source)
        return None
    if kind in ("scalars", "") and (number := _single_number(value.tensor)) is not None:
        return number
    kind = next((field.name for field, _ in value.ListFields() if field.name in _KINDS), kind)
    source.left_out[_KINDS.get(kind, "value of another kind")] += 1
    return None


def _single_number(tensor: Any) -> float | None:
    if tensor.dtype not in _TENSOR_TYPES or any(d.size != 1 for d in tensor.shape.dimensions):
        return None
    dtype, field = _TENSOR_TYPES[tensor.dtype]
    content, listed = tensor.content, getattr(tensor, field)
    if not content:
        number = listed[0] if listed else 0  # A tensor that lists no values is all zeros.
        if field != "halves":
            return float(number)
        content = (number & 0xFFFF).to_bytes(2, "little")
    whole = len(content) == np.dtype(dtype).itemsize
    return float(np.frombuffer(content, dtype)[0]) if whole else None


def _take_hparams(content: bytes, source: Source) -> None:
    try:
        hparams = Hparams.FromString(content)
    except DecodeError:
        source.left_out["event with damaged bytes"] += 1
        return
    source.params |= {_text(param.name): _param(param.value) for param in hparams.start.params}
    if hparams.HasField("start") or hparams.HasField("end"):
        source.state = "failed" if hparams.end.status == _FAILURE else "succeeded"


def _param(value: Any) -> JsonValue:
    if value.HasField("text"):
        return _text(value.text)
    if not value.HasField("number"):
        return bool(value.flag) if value.HasField("flag") else None
    number: float = value.number  # Whole numbers are stored as doubles too.
    if not math.isfinite(number):
        return str(number)
    return int(number) if number.is_integer() and abs(number) <= MAX_STEP else number


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")

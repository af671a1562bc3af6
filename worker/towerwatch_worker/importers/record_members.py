"""Take the picture, the label and the original name out of each record of a file."""

from collections.abc import Callable, Iterator
from typing import IO

from towerwatch_worker.importers.examples import some_of
from towerwatch_worker.importers.members import Member, Name, RecordTag, Rejection
from towerwatch_worker.importers.record_features import Features, parse_features
from towerwatch_worker.importers.record_frames import BrokenFramingError, read_frames
from towerwatch_worker.importers.tables import tidy

WHOLE = Rejection("not_a_picture", "It holds TFRecords.")
"""What a file itself comes to, once all its records have been read."""

_PICTURE = ("image/encoded", "image")
_LABEL = ("image/class/label", "label")
_CLASS_NAME = ("image/class/text", "label_text", "label_name", "class_name", "image/class/synset")
_SOURCE = (
    *("image/fullpath", "image/filename", "image/path", "image/source_id"),
    *("image_uri", "image_name", "file_name", "filename", "path"),
)
_PATIENCE = 100
"""A file with no picture in this many records holds something else, and is not read further."""


def record_members(name: Name, stream: IO[bytes], tick: Callable[[], None]) -> Iterator[Member]:
    """The records, and last the file itself."""
    number, has_pictures, end = 0, False, WHOLE
    try:
        for number, frame in enumerate(read_frames(stream, tick), start=1):
            member = _member(name, number, frame)
            has_pictures = has_pictures or isinstance(member.content, bytes)
            yield member
            if number == _PATIENCE and not has_pictures:
                message = f"Its first {number} records give no example, so the rest is not read."
                end = Rejection("broken_records", message)
                break
    except BrokenFramingError as error:
        end = Rejection("broken_records", f"It {error} after record {number:,}. The rest is lost.")
    yield Member(name, end)


def _member(name: Name, number: int, frame: bytes | Rejection) -> Member:
    if isinstance(frame, Rejection):
        return Member(name, frame, RecordTag(number))
    features = parse_features(frame)
    picture, label = _single(features, _PICTURE), _label(features)
    if not isinstance(picture, bytes) or label is None:
        lacking = _LABEL if isinstance(picture, bytes) else _PICTURE
        message = (
            f"It has no single usable value in {' or '.join(lacking)}. "
            f"Its features: {some_of(features, most=20) or 'none'}."
        )
        return Member(name, Rejection("bad_record", message), RecordTag(number))
    tag = RecordTag(number, label, _text(features, _CLASS_NAME), _text(features, _SOURCE))
    return Member(name, picture, tag)


def _single(features: Features, keys: tuple[str, ...]) -> bytes | float | None:
    lists = (features.get(key, []) for key in keys)
    return next((values[0] for values in lists if len(values) == 1 and values[0] != b""), None)


def _text(features: Features, keys: tuple[str, ...]) -> str | None:
    value = _single(features, keys)
    text = tidy(value.decode(errors="backslashreplace")) if isinstance(value, bytes) else ""
    return text or None


def _label(features: Features) -> int | str | None:
    """None also for the -1 that marks a record as unlabelled."""
    value = _single(features, _LABEL)
    if value is None or isinstance(value, bytes):
        return _text(features, _LABEL)
    return int(value) if value >= 0 and float(value).is_integer() else None

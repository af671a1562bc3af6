"""Take the picture, the label and the original name out of each record of a file."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO

from towerwatch.formats.csv_text import tidy
from towerwatch.formats.record_frames import BrokenFramingError, Unread, read_frames
from towerwatch_worker.importers.examples import some_of
from towerwatch_worker.importers.members import Member, Name, RecordTag, Rejection
from towerwatch_worker.importers.record_features import Features, parse_features
from towerwatch_worker.importers.tally import Tally
from towerwatch_worker.limits import in_force

WHOLE = Rejection("not_a_picture", "It holds TFRecords.")
"""What a file itself comes to, once all its records have been read."""

VOLUME_FEATURES = (("image_raw", "label_raw"), ("x", "y"))
"""An image and its mask."""

_PICTURE = ("image/encoded", "image")
_LABEL = ("image/class/label", "label")
_CLASS_NAME = ("image/class/text", "label_text", "label_name", "class_name", "image/class/synset")
_SOURCE = (
    *("image/fullpath", "image/filename", "image/path", "image/source_id"),
    *("image_uri", "image_name", "file_name", "filename", "path"),
)
_DAMAGED = Rejection("unreadable", "It is damaged: its checksum is wrong.")
_PATIENCE = 100
"""A file with no picture in this many records holds something else, and is not read further."""
_GIVEN_UP = Rejection(
    "broken_records", f"Its first {_PATIENCE} records give no example, so the rest is not read."
)


def record_members(
    name: Name, stream: IO[bytes], tick: Callable[[], None], tally: Tally
) -> Iterator[Member]:
    """The records, and last the file itself."""
    number, has_pictures, end = 0, False, WHOLE
    try:
        for number, frame in enumerate(read_frames(stream, in_force().file_bytes, tick), start=1):
            tally.member()
            member = _member(name, number, frame)
            has_pictures = has_pictures or isinstance(member.content, bytes)
            yield member
            if number == _PATIENCE and not has_pictures:
                end = _GIVEN_UP
                break
    except BrokenFramingError as error:
        end = Rejection("broken_records", f"It {error} after record {number:,}. The rest is lost.")
    yield Member(name, end)


def labelled_only(members: Iterable[Member]) -> Iterator[Member]:
    """Reject the records that have no label, which an import needs and a prediction does not."""
    has_examples = given_up = False
    for member in members:
        if (tag := member.tag) is None:  # The file itself, which follows its records.
            yield Member(member.name, _GIVEN_UP) if given_up else member
            has_examples = given_up = False
        elif not given_up:
            judged = member
            if tag.unlabelled:
                judged = Member(member.name, tag.unlabelled, RecordTag(tag.number))
            has_examples = has_examples or isinstance(judged.content, bytes)
            given_up = tag.number == _PATIENCE and not has_examples
            yield judged


def _member(name: Name, number: int, frame: bytes | Unread) -> Member:
    if isinstance(frame, Unread):
        rejection = _DAMAGED if frame.damaged else Rejection.of_size(frame.size)
        return Member(name, rejection, RecordTag(number))
    features = parse_features(frame)
    picture, label = _single(features, _PICTURE), _label(features)
    if not isinstance(picture, bytes):
        if any(image in features and mask in features for image, mask in VOLUME_FEATURES):
            source = _text(features, _SOURCE)
            return Member(name, frame, RecordTag(number, source=source, is_volume=True))
        return Member(name, _lacking(features, _PICTURE), RecordTag(number))
    class_name, source = _text(features, _CLASS_NAME), _text(features, _SOURCE)
    unlabelled = _lacking(features, _LABEL) if label is None else None
    return Member(name, picture, RecordTag(number, label, class_name, source, unlabelled))


def _lacking(features: Features, keys: tuple[str, ...]) -> Rejection:
    return Rejection(
        "bad_record",
        f"It has no single usable value in {' or '.join(keys)}. "
        f"Its features: {some_of(features, most=20) or 'none'}.",
    )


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
    return int(value) if 0 <= value < 2**63 and float(value).is_integer() else None

"""A shard is a header and then records, end to end. A record is one example.

The index says where each record lies. Its first byte says how it is stored: `R` for raw pixels
after their height, width and channel count, `E` for a JPEG or PNG file, and `V` for a case of
`formats.volumes`. A picture is upright, and grey or RGB.
"""

import io
import math
import re
import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from towerwatch.formats.arrays import Read
from towerwatch.formats.versions import FormatError, require_version

_VERSION = 1
SHARD_HEADER = b"towerwatch shard %d\n" % _VERSION

_RAW = struct.Struct("<cHHB")
_LARGEST_RAW = 64 * 64 * 3
"""Below this, opening a PNG takes longer than a training step spends on the picture."""


def check_shard(read: Read) -> None:
    """Records have no version of their own, so call it before reading one."""
    header = re.match(rb"towerwatch shard (\d+)\n", read(0, 32))
    if header is None:
        raise FormatError("this shard is damaged: it has no header")
    require_version("shard", int(header[1]), _VERSION)


def encode_record(picture: Image.Image, jpeg: bytes | None = None) -> bytes:
    """Store an `L` or `RGB` picture without loss. `jpeg` is a file that decodes to just it."""
    channels = len(picture.getbands())
    if picture.width * picture.height * channels <= _LARGEST_RAW:
        return _RAW.pack(b"R", picture.height, picture.width, channels) + picture.tobytes()
    if jpeg is not None:
        return b"E" + jpeg
    # A fresh image carries none of the source's metadata, such as a transparent colour.
    bare = Image.frombytes(picture.mode, picture.size, picture.tobytes())
    encoded = io.BytesIO()
    bare.save(encoded, "PNG", compress_level=1)
    return b"E" + encoded.getvalue()


def raw_pixels(records: Sequence[bytes], shape: Sequence[int]) -> NDArray[np.uint8] | None:
    """All at once, if all are raw and of this height, width and channel count."""
    if math.prod(shape) > _LARGEST_RAW:
        return None
    header = _RAW.pack(b"R", *shape)
    if not all(record.startswith(header) for record in records):
        return None
    rows = np.frombuffer(b"".join(records), np.uint8).reshape(len(records), -1)
    return rows[:, _RAW.size :].reshape(-1, *shape)


def decode_record(record: bytes) -> Image.Image:
    if record[:1] == b"R":
        _, height, width, channels = _RAW.unpack_from(record)
        mode = "L" if channels == 1 else "RGB"
        return Image.frombytes(mode, (width, height), record[_RAW.size :])
    if record[:1] == b"E":
        picture = Image.open(io.BytesIO(record[1:]), formats=("JPEG", "PNG"))
        picture.load()
        return picture
    raise FormatError(
        f"a shard holds a record of the unknown kind {record[:1]!r}: it is damaged, or comes from "
        "a later Towerwatch"
    )

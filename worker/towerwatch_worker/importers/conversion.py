"""Turn a file into pixels, in a thread or in a decoder process.

It imports nothing from `towerwatch`, which would double a decoder's memory and its time to start.
"""

import warnings
from typing import NamedTuple

from towerwatch_worker.importers.spool import Pixels
from towerwatch_worker.pictures import PictureError, fit_within, read_picture


class Picture(NamedTuple):
    pixels: Pixels
    raw: bytes
    is_own_record: bool


Converted = Picture | PictureError


def convert(content: bytes, max_side: int, most_pixels: int) -> Converted:
    try:
        picture = fit_within(read_picture(content, most_pixels), max_side)
    except PictureError as error:
        return PictureError(error.fault, str(error))  # Without the frames, which hold the pixels.
    # A JPEG that needed no change is its own best record, unless it is mostly metadata or a video.
    raw = picture.tobytes()
    is_own_record = picture.format == "JPEG" and len(content) < len(raw)
    return Picture(Pixels.of(picture, raw), raw, is_own_record)


def ignore_pillows_remarks() -> None:
    """Those on odd metadata name no file, and would fill the log."""
    warnings.filterwarnings("ignore", module=r"PIL\.")

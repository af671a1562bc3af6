"""The one conversion from a user's file to a stored picture: upright, `L` or `RGB`, 8 bits.

Each step is a plain Pillow call, so that a model's card lets anyone repeat it exactly:

1. `Image.open`, and decode the first frame in full.
2. Turn it upright, as `ImageOps.exif_transpose` does.
3. Keep the high 8 bits of deeper grey: `.convert("I").point(lambda v: v / 256).convert("L")`,
   with 16 in place of 256 for a 12-bit TIFF, and drop its `info["transparency"]`. Pillow keeps
   the high bits of deep colour as it decodes.
4. If `has_transparency_data`, lay it over white:
   `Image.alpha_composite(Image.new("RGBA", size, "white"), picture.convert("RGBA"))`.
5. `.convert("RGB")`, unless it is `L` already. Colour profiles are not applied. Where this gives
   three equal channels one is kept, which changes the result of no later step.
6. If `longest = max(width, height)` exceeds `max_side`, resize with `Image.Resampling.BICUBIC`,
   each side becoming `max(1, (side * max_side + longest // 2) // longest)`.

A step with nothing to do returns the image it was given, and only an image that came straight
from a file has a `format`. So a result with a `format` is exactly what the file decodes to.
"""

import io
import struct
import zlib
from typing import Literal

from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM")
"""Raster formats that are decoded in this process. For EPS, Pillow would run Ghostscript."""

Fault = Literal["not_a_picture", "unreadable", "unsupported", "too_large"]

# Pillow's parsers have no common error: they let out whatever a damaged field makes Python raise.
_DAMAGE = (
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class PictureError(ValueError):
    """A file gives no picture. The message is written for the file's owner."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault

    def __reduce__(self) -> tuple[type["PictureError"], tuple[Fault, str]]:
        """So that it can pass from one process to another."""
        return PictureError, (self.fault, str(self))


def read_picture(data: bytes, most_pixels: int) -> Image.Image:
    """Steps 1 to 5. The format is judged by content alone."""
    picture = _eight_bits(*_decoded_upright(data, most_pixels))
    try:
        return _grey_or_rgb(_over_white(picture))
    except ValueError as error:  # Pillow reads a few modes that it cannot convert.
        raise PictureError("unsupported", f"Its colours cannot be converted: {error}") from error


def fit_within(picture: Image.Image, max_side: int) -> Image.Image:
    """Step 6. It keeps the proportions and never enlarges."""
    longest = max(picture.size)
    if longest <= max_side:
        return picture
    width, height = (max(1, (side * max_side + longest // 2) // longest) for side in picture.size)
    return picture.resize((width, height), Image.Resampling.BICUBIC)


def _decoded_upright(data: bytes, most_pixels: int) -> tuple[Image.Image, int | None]:
    # Pillow's own bound also covers frames and tiles, and must not refuse what the limit allows.
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, most_pixels)
    try:
        picture = Image.open(io.BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > most_pixels:
            raise Image.DecompressionBombError
        picture.load()
    except UnidentifiedImageError:
        known = ", ".join(FORMATS)
        message = f"It is not a picture in a known format ({known})." if data else "It is empty."
        raise PictureError("not_a_picture", message) from None
    except Image.DecompressionBombError as error:
        raise PictureError("too_large", "It has too many pixels.") from error
    except _DAMAGE as error:
        raise PictureError("unreadable", f"It is damaged or cut short: {error}") from error
    return _upright(picture), _grey_depth(picture)


def _upright(picture: Image.Image) -> Image.Image:
    # `exif_transpose` also rewrites the EXIF block, and fails on sound photos with one odd tag.
    try:
        turn = _TURNS.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except _DAMAGE:
        return picture  # Viewers, too, show a picture with unreadable EXIF as it is stored.
    return picture if turn is None else picture.transpose(turn)


def _grey_depth(picture: Image.Image) -> int | None:
    """The bits of a grey picture that has more than 8."""
    if picture.mode.startswith("I;16"):
        if isinstance(picture, TiffImagePlugin.TiffImageFile):
            return int(picture.tag_v2[TiffImagePlugin.BITSPERSAMPLE][0])
        return 16
    if picture.mode == "I" and picture.format == "PPM":
        return 16
    if picture.mode in ("I", "F"):
        raise PictureError(
            "unsupported",
            "Its pixels are signed, 32-bit or floating-point numbers, which do not say what is "
            "black and what is white. Save it with 8 or 16 unsigned bits.",
        )
    return None


def _eight_bits(picture: Image.Image, depth: int | None) -> Image.Image:
    if depth is None:
        return picture
    # `convert("L")` alone would clip every value above 255 to white.
    divisor = 2 ** (depth - 8)
    grey = picture.convert("I").point(lambda value: value / divisor).convert("L")
    grey.info.pop("transparency", None)  # A 16-bit value, which would now match other pixels.
    return grey


def _over_white(picture: Image.Image) -> Image.Image:
    if not picture.has_transparency_data:
        return picture
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))


def _grey_or_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode in ("L", "RGB"):
        return picture
    colour = picture.convert("RGB")
    red, green, blue = colour.split()
    return red if red.tobytes() == green.tobytes() == blue.tobytes() else colour

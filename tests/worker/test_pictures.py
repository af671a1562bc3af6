"""The conversion from a file to a stored picture, against NumPy."""

import io
import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from towerwatch.wire.limits import Limits
from towerwatch_worker.pictures import FORMATS, PictureError, fit_within, read_picture

RANDOM = np.random.default_rng(0)
RGBA = RANDOM.integers(0, 256, (12, 20, 4), np.uint8)
RGB, GREY = RGBA[..., :3], RGBA[..., 0]
DEEP = np.arange(2**16, dtype=np.uint16).reshape(256, 256)


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    image.save(file, kind, **options)
    return file.getvalue()


def pixels(data):
    return np.asarray(read_picture(data, Limits().pixels))


def refusal(data):
    with pytest.raises(PictureError) as caught:
        read_picture(data, Limits().pixels)
    return caught.value.fault


def with_palette(palette):
    picture = Image.fromarray(GREY)
    picture.putpalette(palette.tobytes())
    return picture


# From the EXIF standard's account of which side the first row and the first column show.
AS_STORED = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.swapaxes(0, 1),
    6: np.rot90(RGB),
    7: RGB[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(RGB, -1),
}


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", AS_STORED)
def test_every_orientation_comes_out_upright(orientation, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(AS_STORED[orientation], kind, exif=exif, lossless=True)
    np.testing.assert_array_equal(pixels(data), RGB)


def test_unreadable_exif_does_not_cost_the_picture():
    np.testing.assert_array_equal(pixels(saved(RGB, exif=b"Exif\0\0nonsense")), RGB)


@pytest.mark.parametrize(
    "data",
    [
        *(saved(DEEP, kind) for kind in ("PNG", "TIFF", "PPM", "JPEG2000")),
        saved(DEEP.astype(">u2"), "TIFF"),
        saved(DEEP, transparency=3),
    ],
    ids=["PNG", "TIFF", "PPM", "JPEG2000", "big-endian TIFF", "PNG with a transparent value"],
)
def test_sixteen_bits_are_scaled_and_not_clipped(data):
    np.testing.assert_array_equal(pixels(data), DEEP >> 8)


def test_twelve_bits_are_scaled_by_their_own_depth():
    # Width, height, bits, black is zero, where the pixels are, and how many bytes they take.
    tags = {256: 2, 257: 1, 258: 12, 262: 1, 273: 8, 279: 3}
    directory = b"".join(struct.pack("<HHLL", tag, 4, 1, value) for tag, value in tags.items())
    data = b"II*\0\x0c\0\0\0\xff\xf8\x00\0" + struct.pack("<H", len(tags)) + directory + bytes(4)
    assert pixels(data).tolist() == [[0xFFF >> 4, 0x800 >> 4]]


def test_one_bit_becomes_black_and_white():
    np.testing.assert_array_equal(pixels(saved(GREY > 99)), np.where(GREY > 99, 255, 0))


@pytest.mark.parametrize("bands", [[0, 1, 2, 3], [0, 3]], ids=["colour", "grey"])
def test_alpha_is_laid_over_white(bands):
    alpha = RGBA[..., 3:] / 255
    expected = (RGBA[..., bands[:-1]] * alpha + 255 * (1 - alpha)).squeeze()
    np.testing.assert_allclose(pixels(saved(RGBA[..., bands])), expected, atol=0.51)


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_palette_is_looked_up_and_its_transparent_entry_is_white(kind):
    palette = np.random.default_rng(1).integers(0, 256, (256, 3), np.uint8)
    data = saved(with_palette(palette), kind, transparency=int(GREY[0, 0]))
    palette[GREY[0, 0]] = 255
    np.testing.assert_array_equal(pixels(data), palette[GREY])


def test_a_palette_of_greys_gives_a_grey_picture():
    palette = np.arange(256, dtype=np.uint8)[::-1].repeat(3)
    np.testing.assert_array_equal(pixels(saved(with_palette(palette))), 255 - GREY)


def test_cmyk_becomes_rgb():
    data = saved(Image.frombytes("CMYK", (20, 12), RGBA.tobytes()), "TIFF")
    np.testing.assert_allclose(pixels(data), (255 - RGB) * (1 - RGBA[..., 3:] / 255), atol=1)


def test_an_animation_gives_its_first_frame():
    data = saved(GREY, "GIF", save_all=True, append_images=[Image.fromarray(255 - GREY)])
    np.testing.assert_array_equal(pixels(data), GREY)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP"])
def test_a_file_cut_short_is_refused_and_not_padded(kind):
    assert refusal(saved(RGB, kind)[:-60]) == "unreadable"


def test_postscript_is_never_opened():
    assert refusal(saved(RGB, "EPS")) == "not_a_picture"


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_numbers_with_no_agreed_range_are_refused(dtype):
    assert refusal(saved(GREY.astype(dtype), "TIFF")) == "unsupported"


def test_a_mode_that_pillow_cannot_convert_is_refused():
    extra_samples = struct.pack("<HHL", 338, 3, 1)
    straight = saved(RGBA[..., :2], "TIFF")
    premultiplied = straight.replace(extra_samples + b"\x02", extra_samples + b"\x01")
    assert refusal(premultiplied) == "unsupported"


def test_a_decompression_bomb_is_refused_from_its_header():
    data = saved(GREY)
    header = b"IHDR" + struct.pack(">LL", 50_000, 50_000) + data[24:29]
    bomb = data[:12] + header + struct.pack(">L", zlib.crc32(header)) + data[33:]
    assert refusal(bomb) == "too_large"


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("kind", FORMATS)
def test_any_damage_gives_a_picture_or_a_picture_error(kind):
    sound = saved(RGB, kind)
    random = np.random.default_rng(0)
    for _ in range(60):
        damaged = bytearray(sound)
        damaged[random.integers(min(len(sound), 200))] = random.integers(256)
        with suppress(PictureError):
            assert read_picture(bytes(damaged), Limits().pixels).mode in ("L", "RGB")


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(1, 400), st.integers(1, 400), st.integers(8, 300))
def test_fitting_keeps_proportions_and_never_enlarges(width, height, max_side):
    fitted = fit_within(Image.new("L", (width, height)), max_side)
    exact = np.array([width, height]) * min(1, max_side / max(width, height))
    assert max(fitted.size) == min(max_side, max(width, height))
    np.testing.assert_allclose(fitted.size, np.maximum(exact, 1), atol=0.5001)


def test_shrinking_averages_fine_detail_instead_of_sampling_it():
    stripes = np.tile(np.array([0, 255], np.uint8), (90, 45))
    np.testing.assert_allclose(np.asarray(fit_within(Image.fromarray(stripes), 10)), 128, atol=8)

"""Archives as different systems write them, and as failed transfers leave them."""

import bz2
import gzip
import random
import stat
import struct
import tarfile
import unicodedata
import zipfile
import zlib

import numpy as np
import pytest

from tests.worker.importers.uploads import encoded, inside, noise, pictures, tar_of, zip_of
from towerwatch_worker.child.context import JobError

PETS = pictures("cat", "dog", each=4)
OTHER = encoded(noise("other"))
TAR = tar_of(PETS)
MEMBER = 2 * tarfile.BLOCKSIZE


def with_directory_field(archive, offset, value):
    """Overwrite a 16-bit field of the first entry in a zip's central directory."""
    start = archive.index(b"PK\x01\x02") + offset
    return archive[:start] + struct.pack("<H", value) + archive[start + 2 :]


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 0xFF]) + data[position + 1 :]


def test_the_same_files_give_the_same_bytes_however_they_are_packed(imported):
    shuffled = dict(random.Random(0).sample(list(PETS.items()), len(PETS)))
    uploads = [
        zip_of(inside("v2/", shuffled), compression=zipfile.ZIP_DEFLATED),
        zip_of({name.replace("/", "\\"): data for name, data in PETS.items()}, ("cat\\", b"")),
        tar_of(inside("BZh/", PETS)),
        *(tar_of(shuffled, compression=kind) for kind in ("gz", "bz2", "xz")),
        bz2.compress(TAR[:3000]) + bz2.compress(TAR[3000:]),
    ]
    expected = imported(zip_of(PETS), threads=1).imported
    assert [imported(upload).imported for upload in uploads] == [expected] * len(uploads)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_zip_names_without_the_utf8_flag_are_read_as_they_were_meant(imported, encoding):
    raw = "bär".encode(encoding)
    stand_in = "Q" * len(raw)
    upload = zip_of(pictures(stand_in, "cat")).replace(f"{stand_in}/".encode(), raw + b"/")
    assert imported(upload).facts.classes == ["bär", "cat"]


def test_a_zips_unicode_path_field_wins_over_the_code_page(imported):
    entries = []
    for name, data in pictures("__").items():
        entry = zipfile.ZipInfo(name)
        field = struct.pack("<BL", 1, zlib.crc32(name.encode())) + name.replace("__", "猫").encode()
        entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
        entries.append((entry, data))
    assert imported(zip_of(pictures("dog"), *entries)).facts.classes == ["dog", "猫"]


def test_composed_and_decomposed_accents_are_one_class(imported):
    files = pictures("train/bär", "train/cat", unicodedata.normalize("NFD", "val/bär"))
    assert imported(zip_of(files)).facts.classes == ["bär", "cat"]


def test_tar_names_that_are_not_utf8_are_escaped_and_stay_apart(imported):
    result = imported(tar_of(pictures("b\udce4r", "b\udcf6r")))
    assert result.facts.classes == ["b\\udce4r", "b\\udcf6r"]


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_the_last_of_a_repeated_name_wins_and_is_listed_if_it_differs(imported, pack):
    result = imported(pack(PETS, ("cat/0.png", OTHER), ("./dog/0.png", PETS["dog/0.png"])))
    np.testing.assert_array_equal(result.pixels("cat/0.png"), noise("other"))
    assert set(result.rows) == set(PETS)
    assert result.listed == {("cat/0.png", "repeated_name")}


def test_links_within_a_tar_stand_for_their_target(imported):
    early = {"cat/soft.png": (tarfile.SYMTYPE, "../cat/hard.png")}
    hard = ("cat/hard.png", (tarfile.LNKTYPE, "./cat/1.png"))
    result = imported(tar_of(early | PETS, hard, ("cat/1.png", OTHER), compression="gz"))
    for source in ("cat/soft.png", "cat/hard.png"):
        np.testing.assert_array_equal(result.pixels(source), noise("cat/1.png"))


def test_a_symbolic_link_in_a_zip_stands_for_its_target(imported):
    link = zipfile.ZipInfo("cat/soft.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    result = imported(zip_of(PETS, (link, b"1.png")))
    np.testing.assert_array_equal(result.pixels("cat/soft.png"), noise("cat/1.png"))


def test_nothing_outside_the_archive_is_read_or_written(imported, tmp_path):
    (tmp_path / "private.png").write_bytes(OTHER)
    links = {
        "cat/soft.png": (tarfile.SYMTYPE, str(tmp_path / "private.png")),
        "cat/hard.png": (tarfile.LNKTYPE, str(tmp_path / "private.png")),
        "cat/loop.png": (tarfile.SYMTYPE, "loop.png"),
    }
    escapes = {"cat/../../out.png": OTHER, str(tmp_path / "out.png"): OTHER}
    result = imported(tar_of(PETS | links | escapes | {"dog/pipe": (tarfile.FIFOTYPE, "")}))
    assert set(result.rows) == set(PETS)
    assert result.listed == {
        *((name, "broken_link") for name in links),
        ("../out.png", "unsafe_name"),
        (str(tmp_path / "out.png"), "unsafe_name"),
        ("dog/pipe", "not_a_picture"),
    }
    assert not list(tmp_path.rglob("out.png"))


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_an_oversized_file_is_listed_and_the_rest_is_read(imported, limit, pack):
    limit(file_bytes=1000)
    result = imported(pack({"cat/huge.png": OTHER + bytes(1000)} | PETS))
    assert set(result.rows) == set(PETS)
    assert result.listed == {("cat/huge.png", "too_large")}


@pytest.mark.parametrize("method", ["STORED", "DEFLATED", "BZIP2", "LZMA"])
def test_one_damaged_member_does_not_spoil_a_zip(imported, method):
    upload = zip_of(PETS, compression=getattr(zipfile, f"ZIP_{method}"))
    result = imported(flipped(upload, upload.index(b"dog/1.png") + 30))
    assert result.listed == {("dog/1.png", "unreadable")}


REFUSALS = {
    "empty": (b"", "it is empty"),
    "error page": (b"<!doctype html>", "HTML"),
    "picture": (OTHER, "a single PNG"),
    "gzip of text": (gzip.compress(b"name,label"), "starts with b'name,label'"),
    "zip cut short": (zip_of(PETS)[:-200], "cut short"),
    "encrypted zip": (with_directory_field(zip_of(PETS), 8, 1), "encrypted"),
    "deflate64": (with_directory_field(zip_of(PETS), 10, 9), "Deflate64"),
    "tar cut in a file": (TAR[: 6 * MEMBER + 520], "cut short"),
    "tar cut in a header": (TAR[: 6 * MEMBER + 100], "cut short"),
    "tar cut between files": (TAR[: 6 * MEMBER], "cut short"),
    "tar with a bad header": (flipped(TAR, 6 * MEMBER), "bad checksum"),
    "gzip with a bad checksum": (flipped(gzip.compress(TAR), -6), "CRC"),
    "bzip2 with bad data": (flipped(bz2.compress(TAR), 100), "damaged"),
    "xz cut short": (tar_of(PETS, compression="xz")[:-30], "cut short"),
}


@pytest.mark.parametrize(("upload", "reason"), REFUSALS.values(), ids=REFUSALS)
def test_an_upload_that_cannot_be_read_whole_is_refused(imported, upload, reason):
    with pytest.raises(JobError, match=reason):
        imported(upload)

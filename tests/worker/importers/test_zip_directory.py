"""Our reading of a zip's directory, against what `zipfile` writes."""

import io
import struct
import zipfile

import pytest

from tests.worker.importers.uploads import zip_of
from towerwatch_worker.importers.tally import Tally
from towerwatch_worker.importers.zip_directory import entries_of, open_entry

FILES = {f"{name}.txt": name.encode() * 50 for name in "cab"}


@pytest.fixture
def read(tmp_path):
    def members(data):
        (tmp_path / "zip").write_bytes(data)
        with (tmp_path / "zip").open("rb") as file:
            return [
                (entry.name.decode(), open_entry(file, entry, limit).read())
                for entry, limit in entries_of(file, Tally(1 << 40))
            ]

    return members


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
@pytest.mark.parametrize("before", [b"", b"PK\x07\x08"], ids=["plain", "shifted"])
def test_members_come_in_stored_order_whatever_the_directory_says(read, method, before):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, data in FILES.items():
            archive.writestr(name, data)
            archive.getinfo(name).comment = b"of a member"
        archive.filelist.reverse()
        archive.comment = b"x" * 0xFFFF
    assert read(before + file.getvalue()) == list(FILES.items())


def test_zip64_sizes_and_offsets_are_read(read, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    data = zip_of(FILES, compression=zipfile.ZIP_DEFLATED)
    assert b"PK\x06\x06" in data
    assert read(data) == list(FILES.items())


def test_a_member_that_runs_into_the_next_is_refused(read):
    data = bytearray(zip_of(FILES))
    struct.pack_into("<L", data, data.index(b"PK\x01\x02") + 20, 51)
    with pytest.raises(zipfile.BadZipFile, match="overlaps"):
        read(data)


def test_a_zip_that_is_cut_anywhere_is_refused(read):
    data = zip_of(FILES)
    for length in range(len(data)):
        with pytest.raises(zipfile.BadZipFile):
            read(data[:length])

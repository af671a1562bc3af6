"""Which items an upload gives, whatever kind of file it is."""

import io
import tarfile

import numpy as np
import pytest
from PIL import Image

from tests.support.scan_files import nifti
from tests.worker.importers.tfrecords import record
from towerwatch_worker.ahead import map_ahead
from towerwatch_worker.inference.uploads import picture_of, source_of, uploaded_members


def encoded(format="PNG"):
    Image.new("L", (40, 30)).save(file := io.BytesIO(), format)
    return file.getvalue()


@pytest.fixture
def items(tmp_path):
    """Each item's source, with its picture's size or its error."""

    def of(data, filename):
        (tmp_path / "upload").write_bytes(data)
        members = uploaded_members(tmp_path / "upload", filename, lambda _: None)
        pictures = {source_of(member): picture_of(member) for member in members}
        return {source: getattr(picture, "size", picture) for source, picture in pictures.items()}

    return of


def test_one_picture_is_an_item_whatever_its_name(items):
    assert items(encoded("BMP"), ".hidden.zip") == {".hidden.zip": (40, 30)}


def test_a_tar_that_starts_like_a_picture_is_an_archive_and_its_links_are_errors(items):
    archive, data = io.BytesIO(), encoded()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        file, link = tarfile.TarInfo("BMW/a.png"), tarfile.TarInfo("BMW/b.png")
        file.size, link.type, link.linkname = len(data), tarfile.SYMTYPE, "a.png"
        tar.addfile(file, io.BytesIO(data))
        tar.addfile(link)
    found = items(archive.getvalue(), "cars.png")
    assert found.pop("BMW/b.png").startswith("It is a link to BMW/a.png.")
    assert found == {"BMW/a.png": (40, 30)}


def test_a_scan_is_no_archive_and_no_picture(items):
    scan = nifti(np.zeros((2, 2, 2)))
    assert "this model classifies pictures" in items(scan, "a.nii.gz")["a.nii.gz"]


def test_each_record_is_an_item(items):
    records = [
        {"image": encoded(), "label": 1, "filename": b"a.png"},
        {"image": encoded(), "label": 0},
        {"label": 1},
    ]
    found = items(b"".join(map(record, records)), "test.tfrecord")
    assert "no single usable value in image" in found.pop("test.tfrecord, record 3")
    assert found == dict.fromkeys(["a.png", "test.tfrecord, record 2"], (40, 30))


@pytest.mark.parametrize("label", [{}, {"label": -1}], ids=["no feature", "-1"])
def test_records_need_no_label(items, label):
    names = [f"{number}.png" for number in range(120)]
    records = [{"image": encoded(), "filename": name.encode(), **label} for name in names]
    found = items(b"".join(map(record, records)), "test.tfrecord")
    assert found == dict.fromkeys(names, (40, 30))


def test_only_a_few_files_are_read_ahead_of_the_model():
    numbers = iter(range(1000))
    results = map_ahead(str, numbers, threads=2)
    assert [next(results), next(results)] == ["0", "1"]
    assert next(numbers) < 10

"""Small files that stand for huge ones are refused at once, in little memory."""

import gzip
import io
import struct
import tarfile
import tracemalloc
import zipfile
import zlib

import h5py
import nibabel
import numpy as np
import pytest

from tests.support.children import Bench
from tests.support.memory import cap_memory
from tests.worker.importers.uploads import Import, encoded, job_for, pictures, tar_of, zip_of
from towerwatch.formats.record_frames import _checksum, framed
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers import decoding
from towerwatch_worker.weights.files import open_weights
from towerwatch_worker.weights.stored import WeightsError

PETS = pictures("cat", "dog")
TERABYTE = 1 << 40


def header(name, size=0, kind=tarfile.REGTYPE, form=tarfile.GNU_FORMAT, **attributes):
    made = tarfile.TarInfo(name)
    made.size, made.type, made.pax_headers = size, kind, attributes
    return made.tobuf(form)


def zeros(mebibytes):
    """As gzip, whose parts may follow one another."""
    return gzip.compress(bytes(1 << 20)) * mebibytes


def sparse(size):
    attributes = {"GNU.sparse.map": "0,0", "GNU.sparse.size": str(size)}
    return header("cat/a.png", form=tarfile.PAX_FORMAT, **attributes) + bytes(1024)


def claiming(archive, size):
    """A zip whose last member claims to have this size."""
    at = archive.rfind(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<L", size) + archive[at + 4 :]


def png_claiming(side):
    png = bytearray(encoded(np.zeros((1, 1, 4), np.uint8)))
    png[16:24] = struct.pack(">LL", side, side)
    png[29:33] = struct.pack(">L", zlib.crc32(png[12:29]))
    return bytes(png)


def nifti_claiming(side):
    made = nibabel.Nifti1Header()
    made.set_data_shape((side,) * 3)
    return gzip.compress(made.binaryblock + bytes(100))


def record_claiming(size):
    length = size.to_bytes(8, "little")
    return length + struct.pack("<L", _checksum(length))


def long_name():
    return gzip.compress(header("x", 2 << 30, tarfile.GNUTYPE_LONGNAME)) + zeros(2048)


def scans():
    names = (f"{folder}/c{n}.nii.gz" for folder in ("imagesTr", "labelsTr") for n in range(3))
    return zip_of(dict.fromkeys(names, nifti_claiming(30_000)))


REFUSED = {
    "zip": (lambda: claiming(zip_of(PETS), 3 << 30), "archive_growth"),
    "huge member": (lambda: header("cat/a.png", 5 * TERABYTE), "unpacked_bytes"),
    "huge junk": (lambda: header(".DS_Store", TERABYTE), "archive_growth"),
    "sparse member": (lambda: sparse(TERABYTE), "archive_growth"),
    "negative size": (lambda: header("a", -512) + bytes(1024), "damaged"),
    "long name": (long_name, "header has over 1 MiB"),
    "chain of headers": (lambda: header("x", 0, tarfile.XHDTYPE) * 1500, "damaged"),
    "scans": (scans, "30000x30000x30000 voxels.*--limit voxels="),
}


@pytest.mark.parametrize("bomb", REFUSED)
def test_a_bomb_is_refused_by_its_headers(tmp_path, bomb):
    make, reason = REFUSED[bomb]
    run = Import(tmp_path, make())
    tracemalloc.start()
    try:
        with pytest.raises(JobError, match=reason):
            run.run()
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("values", "upload"),
    [
        ({"archive_members": 3}, lambda: zip_of(PETS)),
        ({"archive_members": 3}, lambda: tar_of(PETS)),
        ({"archive_members": 3}, lambda: framed(b"") * 4),
        ({"archive_links": 1}, lambda: tar_of(dict.fromkeys("ab", (tarfile.SYMTYPE, "c")))),
        ({"unpacked_bytes": 1 << 20}, lambda: tar_of(PETS, compression="gz") + zeros(2)),
        ({"unpacked_bytes": 1 << 20}, lambda: gzip.compress(record_claiming(TERABYTE)) + zeros(2)),
    ],
)
def test_what_no_header_declares_is_counted_as_it_comes(tmp_path, limit, values, upload):
    limit(**values)
    with pytest.raises(JobError, match=f"--limit {next(iter(values))}="):
        Import(tmp_path, upload()).run()


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_member_that_understates_its_size_is_not_inflated(tmp_path, method):
    upload = claiming(zip_of(PETS | {"cat/a.png": bytes(16 << 20)}, compression=method), 100)
    run = Import(tmp_path, upload)
    tracemalloc.start()
    try:
        assert run.run().listed == {("cat/a.png", "unreadable")}
        assert tracemalloc.get_traced_memory()[1] < 15 << 20
    finally:
        tracemalloc.stop()
    assert set(run.rows) == set(PETS)


@pytest.mark.heavy
def test_a_real_job_under_a_memory_cap_lists_what_is_too_large_and_imports_the_rest(tmp_path):
    bombs = {
        "cat/over.png": png_claiming(14_200),
        "cat/far-over.png": png_claiming(2**31 - 1),
    }
    bench = Bench(tmp_path)
    child = bench.start(job_for(bench, zip_of(PETS | bombs)))
    cap_memory(child.process.pid, 320)
    assert child.wait().outcome.outcome == "succeeded", child.log
    told = [one.message for report in child.reports("problems") for one in report.problems]
    assert sum("200,000,000; the server's `--limit pixels=" in text for text in told) == 2


@pytest.mark.heavy
def test_decoder_processes_keep_to_the_limit_on_pixels(tmp_path, limit, monkeypatch):
    limit(pixels=48)
    monkeypatch.setattr(decoding, "_FILES_BEFORE_PROCESSES", 0)
    monkeypatch.setattr(decoding, "_MANY_FILES", 1)
    upload = zip_of(PETS | {"cat/a.png": encoded(np.zeros((7, 7), np.uint8))})
    assert Import(tmp_path, upload).run().listed == {("cat/a.png", "too_large")}


def hdf5_of(**options):
    with h5py.File(file := io.BytesIO(), "w") as root:
        root.create_dataset("dense/kernel", dtype="f4", compression="gzip", **options)
    return file.getvalue()


def safetensors_claiming(values):
    text = b'{"a":{"dtype":"F32","shape":[%d],"data_offsets":[0,%d]}}' % (values, 4 * values)
    return struct.pack("<Q", len(text)) + text + bytes(4)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: hdf5_of(shape=(1 << 20, 1 << 20)), "--limit model_parameters="),
        (lambda: hdf5_of(shape=(4,), maxshape=(None,), chunks=(1 << 29,)), "chunks far larger"),
        (lambda: safetensors_claiming(TERABYTE), "damaged"),
        (lambda: claiming(zip_of({"a": b""}), 3 << 30), "archive_growth"),
        (lambda: sparse(TERABYTE), "archive_growth"),
        (long_name, "no whole tar"),
    ],
)
def test_weights_that_claim_to_be_huge_are_not_read(tmp_path, make, reason):
    (file := tmp_path / "upload").write_bytes(make())
    with pytest.raises(WeightsError, match=reason), open_weights(file) as weights:
        [tensor.read() for tensor in weights.tensors.values()]

"""Reading scans and writing masks, against nibabel's own images."""

import gzip
from itertools import permutations, product
from pathlib import Path

import nibabel
import numpy as np
import pytest

from towerwatch_worker.volumes.geometry import grid_difference
from towerwatch_worker.volumes.nifti import ScanError, mask_file, read_nifti

VALUES = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
AFFINE = nibabel.affines.from_matvec(
    nibabel.eulerangles.euler2mat(0.2, 0.1, -0.15) * [0.5, 2, 3], [-8, 3, 40]
)
SAMPLES = Path(nibabel.__file__).parent / "tests" / "data"


def plain(values=VALUES, affine=AFFINE, **fields):
    """The fields are set in the finished file, since nibabel would mend them."""
    data = nibabel.Nifti1Image(values, affine).to_bytes()
    header = nibabel.Nifti1Header(data[:348])
    for field, value in fields.items():
        header[field] = value
    return header.binaryblock + data[348:]


@pytest.mark.parametrize(
    "name",
    ["anatomical.nii", "functional.nii", "example_nifti2.nii.gz", "resampled_anat_moved.nii"],
)
def test_big_endian_scaled_nifti_2_and_nan_files_are_read_and_answered_as_nibabel_does(name):
    source, scan = nibabel.load(SAMPLES / name), read_nifti((SAMPLES / name).read_bytes())
    canonical = nibabel.as_closest_canonical(source)
    expected = canonical.get_fdata().reshape(*canonical.shape[:3], -1)
    np.testing.assert_allclose(np.stack(scan.channels, -1), expected, rtol=1e-6)
    np.testing.assert_allclose(scan.geometry.canonical_affine, canonical.affine)

    data = mask_file((scan.channels[0] > 500).astype(np.uint8), scan.geometry, [0, 300])
    mask = type(source).from_bytes(gzip.decompress(data))
    first = source.get_fdata().reshape(*source.shape[:3], -1)[..., 0]
    assert np.array_equal(mask.get_fdata(), 300 * (first > 500))
    for form in ("get_sform", "get_qform"):
        np.testing.assert_equal(*(getattr(image, form)(coded=True) for image in (mask, source)))
    assert mask.header.get_xyzt_units() == source.header.get_xyzt_units()
    assert data[4:8] == bytes(4), "gzip's time would make equal masks differ"


def test_all_48_orientations_give_one_scan_and_lead_back_to_their_own():
    image, upright = nibabel.Nifti1Image(VALUES, AFFINE), read_nifti(plain()).geometry
    for axes, signs in product(permutations(range(3)), product([1, -1], repeat=3)):
        turned = image.as_reoriented(np.stack([axes, signs], axis=1))
        scan = read_nifti(turned.to_bytes())
        assert np.array_equal(scan.channels[0], VALUES)
        assert scan.geometry.spacing == pytest.approx((0.5, 2, 3))
        assert np.array_equal(scan.geometry.to_source(VALUES), turned.dataobj)
        assert grid_difference(scan.geometry, upright) is None


@pytest.mark.parametrize(("unit", "mm"), [(0, 1), (1, 1000), (2 | 8, 1), (3, 0.001)])
def test_spacing_is_in_mm(unit, mm):
    spacing = read_nifti(plain(xyzt_units=unit)).geometry.spacing
    assert spacing == pytest.approx((0.5 * mm, 2 * mm, 3 * mm))


@pytest.mark.parametrize(("sform", "qform"), [(1, 1), (0, 1), (0, 0)])
def test_the_affine_is_the_one_that_nibabel_chooses(sform, qform):
    data = plain(sform_code=sform, qform_code=qform, qoffset_x=99)
    expected = nibabel.Nifti1Image.from_bytes(data).affine
    np.testing.assert_allclose(read_nifti(data).geometry.affine, expected)


@pytest.mark.parametrize("last", [(1,), (1, 1), (2, 1), (1, 2)])
def test_axes_of_one_after_the_third_count_for_nothing(last):
    values = np.arange(60 * np.prod(last), dtype=np.int16).reshape(3, 4, 5, *last)
    channels = read_nifti(plain(values)).channels
    assert np.array_equal(np.stack(channels, -1), values.reshape(3, 4, 5, -1))


REFUSED = {
    "empty": b"",
    "not a NIfTI": gzip.compress(b"<html>"),
    "DICOM.*dcm2niix": bytes(128) + b"DICM",
    "NRRD": b"NRRD0004\n",
    "MetaImage": b"ObjectType = Image\n",
    "cut short": plain()[:-1],
    "is cut short": gzip.compress(plain())[:-9],
    "damaged": gzip.compress(plain())[:-8] + bytes(8),
    "complex64": plain(VALUES.astype(np.complex64)),
    "RGB": plain(datatype=128, bitpix=24),
    "header is invalid": plain(datatype=77),
    "shape is 4x5": plain(VALUES[0]),
    "shape is 3x4x5x2x2": plain(np.zeros((3, 4, 5, 2, 2))),
    "declares 30000x30000x30000": plain(dim=[3, 30000, 30000, 30000, 1, 1, 1, 1]),
    "singular": plain(srow_x=0),
    "not finite": plain(srow_y=np.nan),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(cause):
    with pytest.raises(ScanError, match=cause):
        read_nifti(REFUSED[cause])


def test_grids_differ_by_shape_spacing_or_place_but_not_by_rounding():
    def difference(values=VALUES, affine=AFFINE):
        return grid_difference(
            read_nifti(plain(values, affine)).geometry, read_nifti(plain()).geometry
        )

    assert difference(affine=AFFINE.round(3)) is None
    assert difference(VALUES[1:]) == "2x4x5 voxels against 3x4x5"
    assert difference(affine=AFFINE * [2, 1, 1, 1]) == "voxels of 1x2x3 mm against 0.5x2x3"
    assert "2 mm apart" in difference(affine=AFFINE + 2 * np.eye(4, k=3))

"""Each layout gives the right voxels under the right names."""

import json
import tarfile

import numpy as np
import pytest

from tests.support.scan_files import nifti
from tests.worker.importers.tfrecords import record
from tests.worker.importers.uploads import inside, pictures, tar_of, zip_of
from tests.worker.importers.volumes.scans import (
    LABELS,
    SHAPE,
    by_folder,
    decathlon,
    image,
    mask,
    modalities,
    stored,
    zscore,
)
from towerwatch_worker.child.context import JobError


def test_the_decathlon_is_paired_by_name_whatever_the_wrapping_order_and_junk(imported):
    files = decathlon(5, modality={"0": "MRI"}, labels=LABELS)
    result = imported(zip_of(files))
    facts = result.facts
    assert (facts.kind, facts.layout, facts.max_side) == ("volumes", "decathlon", None)
    assert (facts.classes, facts.median_size) == (list(LABELS.values()), list(SHAPE))
    assert facts.class_counts == {split: [count] * 3 for split, count in facts.splits.items()}
    for n in range(5):
        case = stored(result, f"c_{n}")
        np.testing.assert_allclose(case.image(), zscore(image(n)), atol=1e-5)
        assert np.array_equal(case.truth.read(), mask(n))
    training = [mask(int(source[2:])) for source in result.sources("train")]
    assert facts.volumes.voxel_counts == np.unique(training, return_counts=True)[1].tolist()

    files |= {"imagesTr/._c_1.nii.gz": b"junk", "imagesTs/t.nii.gz": nifti(image(9)), "README": b""}
    files |= {"elsewhere": files["labelsTr/c_0.nii.gz"]} | pictures("previews", each=1)
    files["labelsTr/c_0.nii.gz"] = (tarfile.SYMTYPE, "../elsewhere")
    other = imported(tar_of(inside("test/Task04/", dict(reversed(files.items())))), threads=1)
    assert (other.blobs, other.facts) == (result.blobs, facts)
    assert other.listed == {("elsewhere", "unused_file")}


@pytest.mark.heavy
@pytest.mark.parametrize(
    "folders",
    [
        "imagesTr labelsTr imagesVal labelsVal imagesTs labelsTs",
        "train/images train/masks val/images val/masks test/images test/masks",
        "images/train labels/train images/val labels/val images/test labels/test",
    ],
)
def test_given_splits_are_kept_and_a_copy_across_them_is_listed(imported, folders):
    files, places = {}, folders.split()
    for n, seed in enumerate([0, 1, 0]):
        files[f"{places[2 * n]}/s_000{n}.nii"] = nifti(image(seed))
        files[f"{places[2 * n + 1]}/s_000{n}_seg.nii"] = nifti(mask(seed))
    result = imported(zip_of(files))
    splits = {source: row.split for source, row in result.rows.items()}
    assert splits == {"s_0000": "train", "s_0001": "validation", "s_0002": "test"}
    assert result.listed == {("s_0002", "duplicate_across_splits")}


@pytest.mark.heavy
@pytest.mark.parametrize("suffixes", [False, True])
def test_channels_are_named_chosen_and_ordered(imported, suffixes):
    files = decathlon(2, channels=3)
    if suffixes:
        files = by_folder(["0000", "0001", "0002"], pattern="imagesTr/c_{n}_{part}.nii", count=2)
        files |= {f"labelsTr/c_{n}.nii": files.pop(f"imagesTr/c_{n}_seg.nii") for n in range(2)}
    assert modalities(imported(zip_of(files), modalities=["a", "b", "c"])) == ["a", "b", "c"]

    files["dataset.json"] = json.dumps({"channel_names": {"2": "t2", "0": "t1", "1": "pd"}})
    result = imported(zip_of(files), modalities=["T2", "0"], normalization="none")
    chosen = [
        (modality.name, modality.source_channel) for modality in result.facts.volumes.modalities
    ]
    assert chosen == [("t2", 2), ("t1", 0)]
    assert result.facts.volumes.source_channels == ["t1", "pd", "t2"]
    assert np.array_equal(stored(result, "c_1").image(), image(1, 3)[..., [2, 0]])
    with pytest.raises(JobError, match="has 'flair', and the cases have t1, pd, t2"):
        imported(zip_of(files), modalities=["flair"])


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("parts", "pattern"),
    [
        ("t1 flair t1ce", "HGG/c_{n}/c_{n}_{part}.nii.gz"),
        ("t1n t2f t1c", "c_{n}/BraTS-{n}-{part}.nii.gz"),
    ],
)
def test_a_folder_per_case_gives_its_modalities_in_any_spelling(imported, parts, pattern):
    files = by_folder(parts.split(), pattern=pattern, count=4) | {"survival.csv": b"id,age\n"}
    del files[pattern.format(n=3, part=parts.split()[1])]
    result = imported(zip_of(files), normalization="none")
    assert result.facts.layout == "cases"
    assert np.array_equal(stored(result, "c_1").image(), image(1, 3)[..., [1, 0, 2]])
    assert [problem.kind for problem in result.problems] == ["missing_modality"]

    chosen = imported(zip_of(files), modalities=["T1ce", "t1"], normalization="none")
    assert np.array_equal(stored(chosen, "c_3").image(), image(3, 3)[..., [2, 0]])
    assert (modalities(chosen), chosen.problems) == (["T1ce", "t1"], [])
    assert chosen.facts.volumes.unread_modalities == [parts.split()[1]]


@pytest.mark.heavy
def test_a_case_with_another_number_of_numbered_files_is_left_out(imported):
    files = by_folder(["0000", "0001"], pattern="imagesTr/c_{n}_{part}.nii", count=5)
    files |= {f"labelsTr/c_{n}.nii": files.pop(f"imagesTr/c_{n}_seg.nii") for n in range(5)}
    files["imagesTr/c_0_0002.nii"] = files.pop("imagesTr/c_1_0001.nii")
    listed = imported(zip_of(files), modalities=["0"]).listed
    assert listed == {(f"imagesTr/c_{n}_0000.nii", "missing_modality") for n in (0, 1)}


@pytest.mark.heavy
def test_a_case_without_its_truth_does_not_fall_back_on_a_brain_mask(imported):
    files = by_folder(["t1", "mask"], pattern="train/c_{n}/{part}.nii")
    del files["train/c_0/seg.nii"]
    result = imported(zip_of(files | {"test/c_9/t1.nii": nifti(image(9))}))
    assert np.array_equal(stored(result, "c_1").truth.read(), mask(1))
    assert {kind for _, kind in result.listed} == {"missing_mask", "unused_file"}
    assert [p.file for p in result.problems if p.kind == "missing_mask"] == ["train/c_0/t1.nii"]


@pytest.mark.heavy
def test_records_of_int16_are_cubes_unless_a_shape_is_given(imported):
    cubes = np.random.default_rng(0).integers(-300, 300, (3, 4, 4, 4), np.int16)
    masks = (cubes > 0).astype(np.int16)
    pairs = zip(cubes, masks, strict=True)
    data = b"".join(record({"image_raw": c.tobytes(), "label_raw": m.tobytes()}) for c, m in pairs)
    for shape in (None, [2, 4, 8]):
        result = imported(data, normalization="none", shape=shape)
        case = stored(result, "pets, record 2")
        assert np.array_equal(case.image()[..., 0], cubes[1].reshape(shape or (4, 4, 4)))
        assert np.array_equal(case.truth.read(), masks[1].reshape(shape or (4, 4, 4)))
        assert (result.facts.layout, case.spacing) == ("records", [1, 1, 1])
        assert not result.facts.volumes.has_geometry


@pytest.mark.heavy
def test_records_of_floats_need_their_shape(imported):
    files = {
        f"{folder}/{n}.tfrecord": record({"x": [*image(n, 2).flat], "y": [*mask(n).flat]})
        for n, folder in enumerate(["train", "train", "val"])
    }
    with pytest.raises(JobError, match=r"240 voxels.*Set shape"):
        imported(zip_of(files))
    with pytest.raises(JobError, match="6x8x4x2 needs 384 and 192"):
        imported(zip_of(files), shape=[6, 8, 4])
    files["train/1.tfrecord"] += b"cut"
    result = imported(zip_of(files), shape=[*SHAPE, 2], normalization="none")
    (source,) = result.sources("validation")
    assert np.array_equal(stored(result, source).image(), image(2, 2))
    assert result.listed == {("train/1.tfrecord", "broken_records")}


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        (decathlon(2), {"max_side": 512}, "read as volumes, and max_side can only"),
        (pictures("a", "b"), {"spacing": [1, 1, 1]}, "read as pictures, and spacing can only"),
        (decathlon(2), {"shape": [6, 8, 5]}, "no TFRecords"),
        (decathlon(2), {"layout": "cases"}, "No NIfTI image has a mask"),
        (decathlon(2) | pictures("a", "b", each=3), {}, "6 pictures, and 4 scans.*Set layout"),
        (decathlon(1), {}, "another to validate with"),
        (decathlon(2, modality=["a", "b"]), {}, "names 2 modalities.*most cases have 1"),
        (decathlon(2) | {"dataset.json": b'{"a": 1,'}, {}, "dataset.json cannot be read.*line 1"),
        (
            inside("a/", decathlon(1, x=1)) | inside("b/", decathlon(1, x=1)),
            {},
            "several data sets",
        ),
        ({"a/1.dcm": bytes(128) + b"DICM"}, {}, "1.dcm: It is DICOM.*dcm2niix"),
    ],
)
def test_what_cannot_be_imported_is_refused_with_the_cause(imported, files, options, cause):
    with pytest.raises(JobError, match=cause):
        imported(zip_of(files), **options)


@pytest.mark.heavy
@pytest.mark.parametrize("beside", [{}, {"dataset.json": b"{}"}])
def test_pictures_stay_pictures_beside_their_dicom_files(imported, beside):
    dicom = {f"{folder}/{n}.dcm": bytes(128) + b"DICM" for folder in "ab" for n in range(2)}
    for each in (2, 3):
        result = imported(zip_of(pictures("a", "b", each=each) | dicom | beside))
        assert (result.facts.kind, len(result.rows)) == ("images", 2 * each)
        assert {(name, "other_format") for name in dicom} <= result.listed


@pytest.mark.heavy
def test_a_stray_scan_among_pictures_is_listed(imported):
    result = imported(
        zip_of(pictures("a", "b") | {"a/x.nii": nifti(image(0)), "dataset.json": b"?"})
    )
    assert (result.facts.max_side, result.listed) == (512, {("a/x.nii", "not_a_picture")})

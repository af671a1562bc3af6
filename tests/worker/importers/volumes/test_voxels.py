"""Geometry, intensities and bad cases."""

import gzip
import os
from pathlib import Path

import nibabel
import numpy as np
import pytest
from scipy import ndimage

from tests.support.scan_files import SHUFFLED, nifti
from tests.worker.importers.uploads import Import, tar_of, zip_of
from tests.worker.importers.volumes.scans import decathlon, image, mask, stored, zscore
from towerwatch_worker.child.context import JobError, JobInterruptedError
from towerwatch_worker.importers import contents, spool
from towerwatch_worker.importers.members import largest_scan
from towerwatch_worker.importers.volumes import job
from towerwatch_worker.limits import in_force
from towerwatch_worker.volumes.nifti import read_nifti
from towerwatch_worker.volumes.preparation import prepare

pytestmark = pytest.mark.heavy


def test_the_orientation_of_an_image_or_of_its_mask_changes_nothing(imported):
    turned = decathlon(2) | {
        "imagesTr/c_0.nii.gz": nifti(image(0), orientation=SHUFFLED),
        "labelsTr/c_1.nii.gz": nifti(mask(1), orientation=SHUFFLED),
    }
    one, other = imported(zip_of(decathlon(2))), imported(zip_of(turned))
    assert (one.blobs, one.facts) == (other.blobs, other.facts)
    changed = turned | {"labelsTr/c_1.nii.gz": nifti(mask(0))}
    assert imported(zip_of(changed)).facts.fingerprint != one.facts.fingerprint


def test_an_odd_spacing_is_resampled_as_a_prediction_would_and_keeps_its_truth(imported):
    scan = nifti(image(9), (2, 0.5, 3), SHUFFLED)
    files = decathlon(2) | {"imagesVal/v.nii": scan, "labelsVal/v.nii": nifti(mask(9), (2, 0.5, 3))}
    result = imported(zip_of(files))
    case, volumes = stored(result, "v"), result.facts.volumes
    assert (volumes.spacing, case.spacing, case.labels.shape) == (
        [1, 1, 1],
        [2, 0.5, 3],
        (12, 4, 15),
    )
    assert np.array_equal(case.truth.read(), mask(9))
    zoomed = ndimage.zoom(zscore(image(9)), (2, 0.5, 3, 1), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(case.image(), zoomed, atol=1e-5)
    predicted = prepare(read_nifti(scan).channels[0], volumes.modalities[0], (12, 4, 15))
    assert np.array_equal(case.image()[..., 0], predicted)

    assert stored(imported(zip_of(files), spacing=[2, 2, 1]), "c_0").labels.shape == (3, 4, 5)
    with pytest.raises(JobError, match="it would be 6000x8000x5000"):
        imported(zip_of(files), spacing=[0.001] * 3)


def test_each_modality_gets_the_normalization_that_suits_it(imported):
    files, inside = decathlon(3, modality=["CT", "stripped", "other"]), {}
    for n in range(3):
        values = image(n, 3)
        values[:4, ..., 1] = 0
        files[f"imagesTr/c_{n}.nii.gz"], inside[f"c_{n}"] = nifti(values), values[mask(n) == 1, 0]
    result = imported(zip_of(files), label_map={2: 0})
    ct, *others = result.facts.volumes.modalities
    assert [m.normalization for m in (ct, *others)] == ["ct", "nonzero", "zscore"]
    training = np.concatenate([inside[source] for source in result.sources("train")])
    assert ct.window == pytest.approx(np.percentile(training, [0.5, 99.5]))

    given = imported(zip_of(files), normalization=["none", "ct", "none"], ct_window=[0, 400])
    expected = np.interp(values[..., 1], [0, 400], [-1, 1])
    np.testing.assert_allclose(stored(given, "c_2").image()[..., 1], expected, atol=1e-6)
    with pytest.raises(JobError, match="ct_window is given, and no modality"):
        imported(zip_of(files), normalization="zscore", ct_window=[0, 1])
    with pytest.raises(JobError, match="normalization has 2 entries"):
        imported(zip_of(files), normalization=["ct", "none"])


def test_bad_cases_are_left_out_and_each_is_listed_by_its_file(imported):
    files, spotted = decathlon(14, training=[{"image": "./imagesTr/gone.nii.gz"}]), image(7)
    spotted[0, 0, :2] = np.nan
    del files["labelsTr/c_0.nii.gz"], files["imagesTr/c_1.nii.gz"]
    files |= {
        "imagesTr/c_2.nii.gz": files["imagesTr/c_2.nii.gz"][:-20],
        "labelsTr/c_3.nii.gz": nifti(mask(3)[1:]),
        "labelsTr/c_4.nii.gz": nifti(mask(4), (1, 1, 2)),
        "imagesTr/c_5.nii.gz": nifti(image(5, 2)),
        "labelsTr/c_6.nii": nifti(mask(0)),
        "imagesTr/c_7.nii.gz": nifti(spotted),
    }
    result = imported(zip_of(files))
    assert result.listed == {
        ("imagesTr/c_0.nii.gz", "missing_mask"),
        ("labelsTr/c_1.nii.gz", "missing_image"),
        ("imagesTr/c_2.nii.gz", "unreadable"),
        ("labelsTr/c_3.nii.gz", "grid_mismatch"),
        ("labelsTr/c_4.nii.gz", "grid_mismatch"),
        ("imagesTr/c_5.nii.gz", "missing_modality"),
        ("labelsTr/c_6.nii.gz", "ambiguous_file"),
        ("imagesTr/c_7.nii.gz", "not_finite"),
        ("imagesTr/gone.nii.gz", "missing_file"),
    }
    assert set(result.rows) == {f"c_{n}" for n in range(7, 14)}
    assert np.isfinite(stored(result, "c_7").image()).all()


@pytest.mark.parametrize("pack", [zip_of, tar_of])
def test_a_scan_may_be_larger_than_any_other_file(imported, monkeypatch, limit, pack):
    files = {name[:-3]: gzip.decompress(data) for name, data in decathlon(3).items()}
    files["imagesTr/c_2.nii"] += bytes(2000)
    limit(file_bytes=500)
    monkeypatch.setattr(contents, "largest_scan", lambda: 2000)
    monkeypatch.setattr(contents, "HEAD_BYTES", 400)
    monkeypatch.setattr(spool, "_LONGEST_READ", 301)
    result = imported(pack(files), normalization="none")
    assert np.array_equal(stored(result, "c_1").image(), image(1))
    assert result.listed == {("imagesTr/c_2.nii", "too_large")}
    assert largest_scan() > 8 * in_force().voxels


def test_a_case_with_too_many_probabilities_is_left_out(imported):
    coarse = {"imagesVal/v.nii": image(9), "labelsVal/v.nii": mask(9)}
    files = {name: nifti(values, (100, 100, 100)) for name, values in coarse.items()}
    files |= decathlon(2) | {"imagesVal/w.nii": nifti(image(8)), "labelsVal/w.nii": nifti(mask(8))}
    problem, *_ = imported(zip_of(files), classes=list("abcdefgh")).problems
    assert (problem.file, problem.kind) == ("imagesVal/v.nii", "too_large")
    assert "9 classes have 2,160,000,000 probabilities" in problem.message


@pytest.mark.parametrize("step", ["survey", "store_case"])
def test_a_stop_is_honoured_between_cases(tmp_path, monkeypatch, step):
    begun, work, calls = Import(tmp_path, zip_of(decathlon(5))), getattr(job, step), []

    def stopping(case, **settings):
        calls.append(case)
        begun.context.stop.set()
        return work(case, **settings)

    monkeypatch.setattr(job, step, stopping)
    with pytest.raises(JobInterruptedError):
        begun.run()
    assert len(calls) <= 2


@pytest.mark.slow
@pytest.mark.realdata
def test_the_hippocampus_imports_by_subject(tmp_path):
    if not (data := os.environ.get("TOWERWATCH_TEST_DATA")):
        pytest.skip("TOWERWATCH_TEST_DATA is not set")
    options = {"group_pattern": r"_(\d+)", "group_size": 2}
    result = Import(tmp_path, "hippocampus", roots=(Path(data).resolve(),), **options).run()
    assert (result.facts.classes[1:], result.problems) == (["Anterior", "Posterior"], [])
    train, validation = (
        {(int(source[-3:]) + 1) // 2 for source in result.sources(split)}
        for split in ("train", "validation")
    )
    assert train.isdisjoint(validation)


def test_cases_without_an_orientation_are_kept_and_listed(imported):
    files = {
        f"c{n}/{part}.nii": nibabel.Nifti1Image(values, None).to_bytes()
        for n in range(2)
        for part, values in (("t1", image(n)), ("seg", mask(n)))
    }
    assert imported(zip_of(files)).listed == {(f"c{n}/t1.nii", "no_orientation") for n in range(2)}

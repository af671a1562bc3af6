"""Of the masks in a case's folder, one is its truth, and none is an input unless asked for."""

import numpy as np
import pytest

from tests.support.scan_files import nifti
from tests.worker.importers.uploads import zip_of
from tests.worker.importers.volumes.scans import image, mask, modalities, stored
from towerwatch_worker.child.context import JobError

pytestmark = pytest.mark.heavy


def folders(images, truth, *other_masks):
    files = {}
    for n in range(2):
        parts = dict.fromkeys(images, image(n)) | dict.fromkeys(other_masks, mask(n + 5))
        for part, values in (parts | {truth: mask(n)}).items():
            files[f"c{n}/{part.format(n=n)}.nii.gz"] = nifti(values)
    return zip_of(files)


@pytest.mark.parametrize(
    ("images", "masks", "options"),
    [
        (["t1"], ["seg", "seg_rater2", "seg2", "lesion"], {}),
        (["t1"], ["seg_rater1", "brain_mask"], {}),
        (["c{n}"], ["c{n}_gt", "c{n}_liver"], {}),
        (["t1"], ["lesion", "seg", "old_lesion"], {"mask": "Lesion.nii.gz", "classes": ["a", "b"]}),
        (["c{n}_t1"], ["c{n}_day{n}_lesion", "c{n}_mask"], {"mask": "lesion"}),
    ],
)
def test_other_masks_are_listed_and_not_read(imported, images, masks, options):
    result = imported(folders(images, *masks), normalization="none", **options)
    case = stored(result, "c1")
    assert np.array_equal(case.image(), image(1))
    assert np.array_equal(case.truth.read(), mask(1))
    others = {f"c{n}/{part.format(n=n)}.nii.gz" for n in range(2) for part in masks[1:]}
    assert result.listed == {(file, "unused_file") for file in others}
    assert "Set mask" in result.problems[0].message


def test_a_mask_is_an_input_if_it_is_asked_for(imported):
    asked = ["t1", "mask", "liver"]
    assert modalities(imported(folders(["t1"], "seg", *asked[1:]), modalities=asked)) == asked


@pytest.mark.parametrize(
    ("masks", "options", "cause"),
    [
        (["seg_a", "seg_b"], {}, "Both seg_a and seg_b.*--mask seg_a"),
        (["lesion"], {}, "another name, set mask"),
        (["lesion"], {"mask": "liver"}, "mask is 'liver'.*named lesion, t1"),
        (["a_roi", "b_roi"], {"mask": "roi"}, "fits both a_roi.nii.gz and b_roi.nii.gz"),
    ],
)
def test_a_doubt_about_the_truth_is_refused(imported, masks, options, cause):
    with pytest.raises(JobError, match=cause):
        imported(folders(["t1"], *masks), **options)

"""Of the masks in a case's folder, one is its truth, and none is an input unless asked for."""

import numpy as np
import pytest

from tests.support.scan_files import nifti
from tests.worker.importers.uploads import zip_of
from tests.worker.importers.volumes.scans import image, mask, modalities, stored
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.volumes.mask_choice import usual_truths
from towerwatch_worker.volumes.case_files import CaseFiles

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


def truths(*masks):
    """Of cases that each have an image and that one mask."""
    cases = [
        CaseFiles(f"c{n}", (), {key: (key,) for key in ("t1", *own.split())})
        for n, own in enumerate(masks)
    ]
    return [truth and truth[0] for truth in usual_truths(cases, ())]


def test_a_case_falls_back_on_a_misnamed_truth_and_never_on_the_outline_of_its_brain():
    assert truths("seg", "seg", "w39_segm", "brain_mask") == ["seg", "seg", "w39_segm", None]
    assert truths("seg_p1", "seg_p2") == ["seg_p1", "seg_p2"]


@pytest.mark.parametrize(
    "masks",
    [["brain_mask"] * 3 + ["brain_mask seg"], ["liver_mask", "liver_mask", "tumor_mask"]],
)
def test_a_rare_mask_that_is_as_likely_a_truth_is_not_outvoted(masks):
    with pytest.raises(JobError, match="could be a case's truth"):
        truths(*masks)

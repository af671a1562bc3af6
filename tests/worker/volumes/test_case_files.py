"""Which files make up a case, by their names alone."""

import pytest

from towerwatch_worker.volumes.case_files import cases_by_folder


def names(text):
    return [tuple(f"{word}.nii.gz".split("/")) for word in text.split()]


@pytest.mark.parametrize(
    ("files", "images", "truth"),
    [
        ("B_1/B_1_t1 B_1/B_1_t1ce B_1/B_1_seg", {"t1", "t1ce"}, "seg"),
        (
            "a/BraTS-GLI-0-000-t1c a/BraTS-GLI-0-000-t2f a/BraTS-GLI-0-000-seg",
            {"t1c", "t2f"},
            "seg",
        ),
        ("a/FLAIR a/t1_gd a/truth", {"flair", "t1_gd"}, "truth"),
        ("t/t1 t/t2 t/tumour_mask", {"t1", "t2"}, "tumour_mask"),
        ("a/scan a/scan_gt", {""}, "gt"),
    ],
)
def test_a_folder_is_one_case(files, images, truth):
    (case,) = cases_by_folder(names(files))
    assert (case.name, set(case.images)) == (files.split("/")[0], {*images, truth})

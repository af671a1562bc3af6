"""Which files make up a case, by their names alone."""

import pytest

from towerwatch_worker.volumes.case_files import cases_by_folder, find_cases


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


@pytest.mark.parametrize(
    ("files", "modalities", "cases"),
    [
        ("a_0001 b_0000 a_0000 b_0001", "t1 t2", {"a": 2, "b": 2}),
        ("a_0000 b_0000 c", "CT", {"a": 1, "b": 1, "c": 1}),
        ("s_0000 s_0001 s_0017", "CT", {"s_0000": 1, "s_0001": 1, "s_0017": 1}),
        ("x-t1c x-t2f x-t2w x-seg y_t1ce y_flair", "flair t1ce", {"x": 2, "y": 2}),
        ("a/t1 a/t2 a/flair a/seg b/t1", "t1 t2", {"a": 2, "b": 1}),
    ],
)
def test_a_prediction_finds_its_cases_in_either_layout(files, modalities, cases):
    found = find_cases(names(files), modalities.split())
    assert {case.name: len(case.images) for case in found} == cases

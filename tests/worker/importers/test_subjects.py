"""One subject's examples stay in one split, whether they are pictures or cases."""

import hashlib
import re

import pytest
from pydantic import ValidationError

from tests.support.scan_files import nifti
from tests.worker.importers.uploads import encoded, noise, pictures, zip_of
from tests.worker.importers.volumes.scans import by_folder, decathlon, image, mask
from towerwatch.wire.datasets import ImportOptions
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.subjects import held_out_subjects, subject_of


def test_a_subject_follows_its_hash_and_so_keeps_its_side_as_the_set_grows():
    for count in (40, 80):
        labels = {f"p{n}": {"a", "b"} for n in range(count)}
        low = {s for s in labels if hashlib.sha256(f"split:{s}".encode()).digest()[0] < 64}
        assert held_out_subjects(labels, [], 0.25) == low


def test_subjects_that_share_an_example_go_together():
    labels = {f"p{n}": {"a"} for n in range(5)}
    held = held_out_subjects(labels, [("p3", "p2"), ("p1", "p0"), ("p2", "p1")], 0.5)
    assert held in ({"p4"}, {"p0", "p1", "p2", "p3"})


def test_runs_of_numbers_count_from_one():
    options = ImportOptions(group_pattern=r"_(\d+)", group_size=2)
    subjects = [subject_of([f"h_{n:03}"], options) for n in (1, 2, 3, 4)]
    assert subjects == ["1 to 2", "1 to 2", "3 to 4", "3 to 4"]
    with pytest.raises(JobError, match="finds no subject in 'odd'"):
        subject_of(["odd", "imagesTr/odd.nii"], options)
    with pytest.raises(JobError, match="needs a number"):
        subject_of(["a_1"], ImportOptions(group_pattern="(.*)_", group_size=2))


@pytest.mark.heavy
def test_pictures_are_split_by_subject_with_each_class_on_both_sides(imported):
    names = [f"{'cat' if p < 2 else 'dog'}/p{p}_{n}.png" for p in range(9) for n in range(3)]
    result = imported(zip_of({n: encoded(noise(n)) for n in names}), group_pattern=r"^(p\d)_")
    train, validation = (
        {s[:6] for s in result.sources(split)} for split in ("train", "validation")
    )
    assert train.isdisjoint(validation)
    assert result.problems == []


@pytest.mark.heavy
def test_cases_are_split_by_subject(imported):
    result = imported(zip_of(decathlon(9)), group_pattern=r"_(\d)", group_size=4)
    for run in ("1234", "5678"):
        assert len({result.rows[f"c_{n}"].split for n in run}) == 1
    with pytest.raises(JobError, match="of one subject, 'c'"):
        imported(zip_of(decathlon(2)), group_pattern="(.)_")


def visits(pattern, patients, each):
    files = {}
    for n in range(patients * each):
        for part, values in (("images", image(n)), ("labels", mask(n))):
            files[pattern.format(p=n // each, v=n % each, part=part)] = nifti(values)
    return files


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("pattern", "each", "group_pattern", "subject"),
    [
        ("p{p}/baseline/{part}.nii", 1, None, "p{}"),
        ("all/p{p}/visit{v}/nifti/{part}.nii", 2, None, "p{}"),
        ("{part}/p{p}/visit{v}.nii", 2, None, "p{}"),
        ("sub-{p}/ses-{p}{v}/sub-{p}_{part}.nii", 2, None, "sub-{}"),
        ("p{p}/visit{v}/{part}.nii", 2, r"(\d)", "{}"),
        ("site{v}/p{p}_a/{part}.nii", 2, r"^(p\d)_", "p{}"),
    ],
)
def test_a_patients_visits_follow_the_patient(imported, pattern, each, group_pattern, subject):
    result = imported(zip_of(visits(pattern, 3, each)), group_pattern=group_pattern)
    held = held_out_subjects({subject.format(p): {"case"} for p in range(3)}, [], 0.2)
    patients = [re.search(r"(?:p|sub-|ses-)(\d)", one)[1] for one in result.sources("validation")]
    assert sorted(map(subject.format, patients)) == sorted([*held] * each)
    assert result.problems == []


@pytest.mark.heavy
def test_cases_that_share_a_name_across_a_few_folders_stay_together(imported):
    result = imported(zip_of(visits("visit{v}/p{p}/{part}.nii", 3, 2)))
    (held,) = held_out_subjects({f"p{p}": {"case"} for p in range(3)}, [], 0.2)
    assert result.sources("validation") == {f"visit0/{held}", f"visit1/{held}"}
    assert result.listed == {("visit0/p0", "doubtful_subject")}


@pytest.mark.heavy
def test_a_patients_folder_in_two_given_splits_is_listed(imported):
    files = visits("train/p{p}/visit{v}/{part}.nii", 3, 2)
    moved = {name.replace("train/p0/visit1", "val/p0/visit1"): files[name] for name in files}
    assert [one.kind for one in imported(zip_of(moved)).problems] == ["subject_across_splits"]


@pytest.mark.heavy
def test_a_subject_in_two_given_splits_is_listed(imported):
    files = pictures("train/a/p1", "train/b/p2", "val/a/p3", "val/b/p2")
    listed = imported(zip_of(files), group_pattern=r"/(p\d)/").listed
    assert listed == {("val/b/p2/0.png", "subject_across_splits")}

    files = by_folder(["t1"], pattern="train/p{n}_a/{part}.nii", count=2)
    files |= by_folder(["t1"], pattern="val/p1_b/{part}.nii")
    listed = imported(zip_of(files), group_pattern="(.*)_").listed
    assert listed == {("p1_b", "subject_across_splits")}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"group_pattern": "("}, "no regular expression"),
        ({"group_pattern": "a"}, "needs a group"),
        ({"group_size": 2}, "needs a group_pattern"),
        ({"max_side": 64, "label_map": {"4": 3}}, "for pictures, cannot go with label_map"),
        ({"layout": "folders", "spacing": [1, 1, 1]}, "for pictures, cannot go with spacing"),
        ({"layout": "cases", "shape": [1, 1, 1]}, "cannot go with shape"),
        ({"ct_window": [3, 3]}, "lowest value first"),
        ({"spacing": [1, 1, float("nan")]}, "spacing"),
    ],
)
def test_options_that_cannot_work_are_refused_before_the_upload(options, cause):
    with pytest.raises(ValidationError, match=cause):
        ImportOptions(**options)

"""Which folders are wrapping, splits and classes, and which files are none of the data."""

import pytest

from tests.worker.importers.uploads import Import, encoded, inside, noise, pictures, tar_of, zip_of
from towerwatch_worker.child.context import JobError

PETS = pictures("cat", "dog")
STRAY = encoded(noise("stray"))


@pytest.mark.parametrize(
    "wrapping", ["", "./", "pets/", "a/b/c/", "test/", "/home/me/.keras/pets/", "../pets/", "C:\\"]
)
def test_wrapping_folders_are_no_part_of_a_source(imported, wrapping):
    result = imported(tar_of(inside(wrapping, PETS)))
    assert set(result.rows) == set(PETS)
    assert result.facts.classes == ["cat", "dog"]
    assert result.problems == []


def test_junk_is_never_a_class_an_example_or_a_problem(imported):
    junk = [
        "__MACOSX/pets/cat/0.png",
        "pets/.DS_Store",
        "pets/cat/._0.png",
        "pets/cat/Thumbs.db",
        "pets/cat/@eaDir/0.png/thumb.jpg",
        "pets/.ipynb_checkpoints/0.png",
        "pets/dog/.ipynb_checkpoints/0.png",
        "pets/.thumbnails/0.png",
        ".cache/0.png",
    ]
    notes = {"pets/LICENSE.txt": b"CC", "pets/docs/": b"", "scripts/train.py": b"pass"}
    result = imported(zip_of(inside("pets/", PETS) | dict.fromkeys(junk, STRAY) | notes))
    assert set(result.rows) == set(PETS)
    assert result.problems == []


@pytest.mark.parametrize(
    ("train", "validation", "test"),
    [
        ("train", "val", "test"),
        ("Train", "valid", "TEST"),
        ("training", "validate", "testing"),
        ("training_set", "Validation", "test-images"),
    ],
)
def test_split_folders_are_known_by_their_usual_spellings(imported, train, validation, test):
    splits = {"train": train, "validation": validation, "test": test}
    files = {split: pictures(f"{name}/cat", f"{name}/dog") for split, name in splits.items()}
    result = imported(zip_of(inside("pets/", files["train"] | files["validation"] | files["test"])))
    assert {split: result.sources(split) for split in splits} == {
        split: set(members) for split, members in files.items()
    }


def test_all_splits_share_one_class_order_when_some_lack_a_class(imported):
    folders = ["train/b", "train/c", "train/10", "val/c", "val/a", "val/10", "test/c"]
    result = imported(zip_of(pictures(*folders)))
    assert result.facts.classes == ["10", "a", "b", "c"]
    assert all(result.label(source) == source.split("/")[1] for source in result.rows)
    assert result.facts.class_counts == {
        "train": [2, 0, 2, 2],
        "validation": [2, 2, 0, 2],
        "test": [0, 0, 0, 2],
    }
    assert result.listed == {("a", "missing_class"), ("b", "missing_class")}


def test_validation_comes_out_of_train_and_never_out_of_test(imported):
    test = pictures("test/cat", "test/dog")
    result = imported(zip_of(pictures("train/cat", "train/dog") | test))
    assert result.sources("test") == set(test)
    assert result.facts.class_counts["validation"] == [1, 1]


def test_sub_folders_belong_to_their_class(imported):
    result = imported(zip_of(pictures("cat/2024/may", "cat/test", "dog", "dog/pups")))
    assert result.facts.classes == ["cat", "dog"]
    assert result.label("cat/2024/may/0.png") == "cat"
    assert list(result.facts.splits) == ["train", "validation"]


@pytest.mark.parametrize(
    ("folders", "classes"),
    [
        (["bus", "train"], ["bus", "train"]),
        (["bus/red", "train/steam", "train/diesel"], ["bus", "train"]),
        (["invalid", "valid"], ["invalid", "valid"]),
        (["control", "test"], ["control", "test"]),
        (["train/bus", "train/train", "val/train"], ["bus", "train"]),
        (["train/cat", "train/dog"], ["cat", "dog"]),
        (["train/train/cat", "train/train/dog", "val/val/cat"], ["cat", "dog"]),
        (["train/images/cat", "train/images/dog", "val/images/cat"], ["cat", "dog"]),
        (["train/cat", "train/dog", "val/cat/indoors"], ["cat", "dog"]),
    ],
)
def test_classes_are_told_from_splits_and_wrapping_by_shape(imported, folders, classes):
    result = imported(zip_of(pictures(*folders)))
    assert result.facts.classes == classes
    assert set(result.rows) == set(pictures(*folders))


@pytest.mark.parametrize(
    ("folders", "doubted"),
    [
        (["seg_train/cat", "seg_train/dog", "seg_test/cat"], ["seg_train"]),
        (["train/cat", "train/dog", "holdout/cat"], ["train"]),
        (["cat/train", "cat/test", "dog/train", "dog/test"], ["cat", "dog"]),
        (["bullet_train", "bus/red", "strain/a"], []),
    ],
)
def test_classes_that_look_like_splits_are_listed(imported, folders, doubted):
    result = imported(zip_of(pictures(*folders)))
    assert result.listed == {(name, "doubtful_layout") for name in doubted}


@pytest.mark.parametrize("stray", ["cover.png", "test/1.png", "unlabelled/1.png", "train/1.png"])
def test_a_picture_outside_the_class_folders_is_listed(imported, stray):
    result = imported(zip_of(inside("train/", PETS) | {stray: STRAY}))
    assert result.facts.classes == ["cat", "dog"]
    assert result.listed == {(stray, "unlabelled")}
    assert "test" not in result.facts.splits


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({}, "no files"),
        ({"1.png": STRAY}, "pictures in the top level (1)"),
        (pictures("pets/cat"), "pictures in pets/cat (2)"),
        (pictures("train", "test"), "pictures in test (2), train (2)"),
        (pictures("val/cat", "val/dog", "test/cat"), "pictures in test/cat (2), val/cat (2)"),
        (pictures("train/cat", "val/cat", "val/dog"), "pictures in train/cat (2)"),
        ({"cat/1.txt": b"meow"}, "files that are no readable picture: cat/1.txt"),
    ],
)
def test_a_refusal_says_what_is_understood_and_what_was_found(imported, files, found):
    with pytest.raises(JobError, match=r"at least 2 classes.*These layouts") as refusal:
        imported(zip_of(files))
    assert f"Found instead: {found}" in str(refusal.value)


@pytest.mark.parametrize("option", [{"classes": ["a", "b"]}, {"label_column": "kind"}])
def test_a_refusal_names_the_option_that_ruled_out_the_class_folders(imported, option):
    with pytest.raises(JobError, match=f"because of {min(option)}, which is for layout"):
        imported(zip_of(PETS), **option)


def test_a_class_of_unreadable_files_is_listed_and_does_not_promote_sub_folders(tmp_path):
    run = Import(tmp_path, zip_of(pictures("cat/a", "cat/b") | {"dog/1.HEIC": b"ftypheic"}))
    with pytest.raises(JobError, match="only the class 'cat'"):
        run.run()
    assert run.listed == {("dog/1.HEIC", "not_a_picture")}

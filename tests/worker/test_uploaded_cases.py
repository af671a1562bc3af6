"""Which of an upload's files reach a model as which modality."""

import json

import numpy as np
import pytest

from tests.support.scan_files import nifti, tarred
from tests.support.volumes import volume_facts
from towerwatch.wire.volumes import Modality
from towerwatch_worker.child.context import JobError
from towerwatch_worker.inference.uploaded_cases import uploaded_cases
from towerwatch_worker.volumes.nifti import ScanError


def model(names, among="", unread=""):
    """With `among`, the modalities were chosen from 4D or numbered files that held those."""
    channels = among.split()
    modalities = [
        Modality(
            name=name, normalization="none", source_channel=channels.index(name) if among else None
        )
        for name in names.split()
    ]
    changes = {
        "modalities": modalities,
        "source_channels": channels,
        "unread_modalities": unread.split(),
    }
    return volume_facts().volumes.model_copy(update=changes)


def scans(text):
    """`a=12` is a file with two channels, which are 1 and 2 throughout."""
    pairs = (word.split("=") for word in text.split())
    return {
        f"{name}.nii.gz": nifti(np.ones((2, 2, 2, 1)) * [*map(int, own)]) for name, own in pairs
    }


def declaring(names, folder=""):
    content = {"channel_names": dict(enumerate(names.split())), "labels": "beside the point"}
    return {f"{folder}dataset.json": json.dumps(content).encode()}


@pytest.fixture
def read(tmp_path):
    def outcome(case):
        try:
            return "".join(str(int(channel.max())) for channel in case.read().channels)
        except ScanError as error:
            return str(error)

    def run(facts, files, filename="up"):
        (upload := tmp_path / "upload").write_bytes(files.get(filename) or tarred(files))
        cases = uploaded_cases(upload, filename, facts, tmp_path, lambda _: None)
        return {case.source.removesuffix(".nii.gz"): outcome(case) for case in cases}

    return run


@pytest.mark.parametrize(
    ("facts", "files", "expected"),
    [
        (model("t1 t2"), "a_0001=2 b_0000=3 a_0000=1 b_0001=4", {"a": "12", "b": "34"}),
        (model("CT"), "a_0000=1 b_0000=2 c=3", {"a": "1", "b": "2", "c": "3"}),
        (model("CT"), "s_0000=1 s_0001=2 s_0017=3", {"s_0000": "1", "s_0001": "2", "s_0017": "3"}),
        (model("CT"), "s_0001=1 s_0002=2", {"s_0001": "1", "s_0002": "2"}),
        (model("t1 t2"), "s_0001=12 s_0002=34", {"s_0001": "12", "s_0002": "34"}),
        (model("t1 t2"), "s_0000=12 s_0001=34", {"s_0000": "12", "s_0001": "34"}),
        (model("flair t1ce"), "x-t1c=1 x-t2f=2 x-t2w=3 x-seg=4 x-seg-t1c=5", {"x": "21"}),
        (model("t2", "t1 t2"), "a_0000=1 a_0001=2 b=34 c_t2=5", {"a": "2", "b": "4", "c": "5"}),
        (model("t1", unread="post_t1"), "a_t1=1 a_post_t1=2", {"a": "1"}),
        (model("t1 mask"), "a/t1=1 a/mask=2 a/seg=3", {"a": "12"}),
        (model("CT"), "ct=1 p1=2 p2=3", {"up": "1", "p1": "2", "p2": "3"}),
        (model("CT"), "l_ct=1 l_1=2 l_2=3", {"l": "1", "l_1": "2", "l_2": "3"}),
        (model("CT"), "a/ct=1 a/liver=2 b/ct=3 b/liver=4", {"a": "1", "b": "3"}),
        (model("MRI"), "a_t1=1", {"a_t1": "1"}),
    ],
)
def test_each_modality_comes_from_its_own_file_or_channel(read, facts, files, expected):
    assert read(facts, scans(files)) == expected


@pytest.mark.parametrize(
    ("facts", "files", "cause"),
    [
        (model("t1 t2"), "b_0000=1 b_0001=2 b_0002=3", "It has _0002 too"),
        (model("t1 t2"), "b_0001=2", "no file _0000 (t1)"),
        (model("t1"), "b_0000=1 b_0001=2", "It has _0001 too"),
        (model("t1"), "a_0000=1 b_0001=2", "no file _0000 (t1)"),
        (model("t2 t1", "t1 t2 pd"), "b_0000=2 b_0001=1", "no file _0002 (pd)"),
        (model("t2 t1", "t1 t2 pd"), "b=21", "2 channels, and 3 are needed for t1, t2, pd"),
        (model("t1", "t1 t2"), "b=123", "3 channels, and 2 are needed"),
        (model("t1"), "b/t2=2", "no file for the modality 't1'"),
        (model("t1"), "b_flair=2", "It has b_flair.nii.gz"),
        (model("t1"), "a/t1=1 b/other=2", "no file for the modality 't1'"),
        (model("early"), "a_early=1 a_late=2 b_late=2", "no file for the modality 'early'"),
        (model("early", unread="late"), "b/late=2", "no file for the modality 'early'"),
        (model("early", "early late"), "b_late=2", "no file for the modality 'early'"),
    ],
)
def test_no_file_stands_in_for_a_modality_that_it_may_not_be(read, facts, files, cause):
    found = read(facts, scans(files))
    assert cause in found.pop("b")
    assert found in ({}, {"a": "1"})


def test_a_file_that_is_sent_alone_is_judged_by_its_name_too(read):
    for name, start in {"b_t2": "It has no file", "b_t1": "1", "b_0001": "1", "b_seg": "1"}.items():
        assert read(model("t1"), scans(f"{name}=1"), f"{name}.nii.gz")[name].startswith(start)


def test_another_modality_counts_anywhere_in_a_name(read):
    found = read(model("t1"), scans("t2_a=1 b_flair_reg=2 t1_to_t2_reg=3"))
    assert found.pop("t1_to_t2_reg") == "3"
    assert [text[:14] for text in found.values()] == ["It has no file"] * 2


def test_a_modality_that_the_import_renamed_is_still_taken_from_files_like_its_own(read):
    facts = model("mine").model_copy(update={"source_channels": ["t1"]})
    assert read(facts, scans("a/t1=1")) == {"a/t1": "1"}


def test_numbered_scans_on_different_grids_are_cases(read):
    files = scans("s_0000=1") | {"s_0001.nii.gz": nifti(np.full((2, 2, 3), 2.0))}
    assert read(model("CT"), files) == {"s_0000": "1", "s_0001": "2"}


def test_the_nearest_dataset_json_says_which_channel_is_which(read):
    files = scans("a=123 x/imagesTs/b_0000=1 x/imagesTs/b_0001=2 y/c=12 y/d_t1=1 y/d_t2=2")
    files |= declaring("T2w pd t1n") | declaring("t2 t1", "x/") | declaring("t1 flair", "y/")
    found = read(model("t1 t2"), files)
    assert "lacks the modality 't2': its dataset.json names t1, flair" in found.pop("y/c")
    assert found == {"a": "31", "x/imagesTs/b": "21", "y/d": "12"}
    with pytest.raises(JobError, match=r"dataset\.json cannot be read"):
        read(model("t1 t2"), files | {"dataset.json": b"{"})


@pytest.mark.parametrize(
    ("names", "channels", "declared", "expected"),
    [
        (["mine", "yours"], ["t1", "t2"], "t2 t1", "21"),
        (["MRI 0", "MRI 1"], ["MRI", "MRI"], "MRI MRI", "12"),
        (["channel 0", "channel 1"], ["channel 0", "channel 1"], "t2 t1", "12"),
    ],
)
def test_a_dataset_json_is_compared_with_what_the_import_found(
    read, names, channels, declared, expected
):
    modalities = [Modality(name=name, normalization="none") for name in names]
    facts = model("").model_copy(update={"modalities": modalities, "source_channels": channels})
    assert read(facts, scans("a=12") | declaring(declared)) == {"a": expected}

"""From the values in masks to classes, and back."""

import json

import numpy as np
import pytest

from tests.support.scan_files import nifti
from tests.worker.importers.uploads import zip_of
from tests.worker.importers.volumes.scans import LABELS, SHAPE, decathlon, mask, stored
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.volumes.description import read_description

pytestmark = pytest.mark.heavy

TWO = {"0": "background", "1": "lesion"}


@pytest.mark.parametrize(
    ("values", "labels", "options", "expected"),
    [
        ((0, 1, 4), None, {}, {"label 1": [1], "label 4": [4]}),
        ((0, 1, 4), None, {"label_map": {4: 3}, "classes": ["a", "b"]}, {"a": [1], "b": [4]}),
        ((0, 255, 255), None, {"classes": ["background", "a"]}, {"a": [255]}),
        ((0, 255, 255), TWO, {"label_map": {255: 1}}, {"lesion": [255]}),
        ((0, 1, 2), LABELS, {"label_map": {1: 2}}, {"bright+dark": [2, 1]}),
        ((0, 1, 2), LABELS, {"label_map": {1: 2, 2: 1}}, {"dark": [2], "bright": [1]}),
        ((0, 1, 2), LABELS, {"label_map": {1: 0}}, {"dark": [2]}),
        (
            (0, 1, 2),
            {"1": "x" * 300, "2": "x" * 301},
            {},
            {"x" * 200: [1], "x" * 192 + " (2)": [2]},
        ),
    ],
)
def test_classes_know_their_values_in_the_users_files(imported, values, labels, options, expected):
    result = imported(zip_of(decathlon(2, values, labels=labels)), **options)
    assert result.facts.classes == ["background", *expected]
    label_values = result.facts.volumes.label_values
    assert (label_values[0][0], label_values[1:]) == (0, list(expected.values()))
    truth = stored(result, "c_1").truth.read()
    for number, own in enumerate(label_values):
        assert np.array_equal(truth == number, np.isin(mask(1, values), own))
    assert result.problems == []


@pytest.mark.parametrize("values", [(0, 1, 3), (0, 1, 2), (0, 2, 3)])
def test_a_structure_that_no_mask_has_keeps_its_name_and_place(imported, values):
    facts = imported(zip_of(decathlon(2, values)), classes=["a", "b", "c"]).facts
    assert facts.classes == ["background", "a", "b", "c"]
    assert facts.volumes.label_values == [[0], [1], [2], [3]]


def test_the_fingerprint_has_the_values_that_are_written_back_and_the_regions(imported):
    sets = [
        decathlon(2, (0, 1, 2), labels={"a": 1, "b": 2}),
        decathlon(2, (0, 1, 4), labels={"a": 1, "b": 4}),
        decathlon(2, (0, 1, 2), labels={"a": 1, "b": 2, "both": [1, 2]}),
    ]
    assert len({imported(zip_of(files)).facts.fingerprint for files in sets}) == 3


def test_nnunets_regions_become_unions_of_classes(imported):
    labels = {"background": 0, "whole": [1, 2], "core": [2], "ignore": 3}
    facts = imported(zip_of(decathlon(2, labels=labels))).facts
    assert facts.classes == ["background", "label 1", "core"]
    assert facts.volumes.regions == {"whole": ["label 1", "core"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("labels", [{"1": "é"}, {"é": 1}, {"é": "1"}, {"é": [1.0]}])
def test_a_description_is_read_in_either_form(labels, encoding):
    data = json.dumps({"labels": labels}, ensure_ascii=False).encode(encoding)
    assert read_description(data, "dataset.json").labels == {1: "é"}


def test_an_odd_mask_is_left_out_and_named(imported):
    odd = {0: (0, 1, 7), 1: (0, 0.5, 2), 2: (np.nan, 1.004, 2)}
    files = decathlon(5, labels=LABELS)
    files |= {f"labelsTr/c_{n}.nii.gz": nifti(mask(n, values)) for n, values in odd.items()}
    result = imported(zip_of(files), label_map={9: 1})
    messages = {(problem.file, problem.kind): problem.message for problem in result.problems}
    assert "value 7" in (message := messages.pop(("labelsTr/c_0.nii.gz", "undeclared_label")))
    assert "--label-map 9=1,7=2" in message
    assert "fractions, such as 0.5" in messages.pop(("labelsTr/c_1.nii.gz", "bad_mask"))
    assert set(messages) == {("labelsTr/c_2.nii.gz", "not_finite"), ("label_map", "unused_option")}
    assert set(result.rows) == {"c_2", "c_3", "c_4"}
    assert np.array_equal(stored(result, "c_2").truth.read(), mask(2))


@pytest.mark.parametrize("most", [13, 117, 238])
def test_labels_that_were_scaled_into_bytes_are_whole_numbers(imported, most):
    labels = np.arange(240, dtype=np.float32).reshape(SHAPE) % (most + 1)
    files = decathlon(3) | {
        "labelsTr/c_0.nii.gz": nifti(labels, stored_as=np.uint8),
        "labelsTr/c_1.nii.gz": nifti(mask(1, (0, 0.5, 13)), stored_as=np.uint8),
    }
    result = imported(zip_of(files))
    assert np.array_equal(stored(result, "c_0").truth.read(), labels)
    assert ("labelsTr/c_1.nii.gz", "bad_mask") in result.listed


def test_a_value_of_one_mask_alone_is_listed_where_nothing_is_declared(imported):
    files = decathlon(5) | {"labelsTr/c_3.nii.gz": nifti(mask(3, (0, 1, 255)))}
    assert ("labelsTr/c_3.nii.gz", "doubtful_label") in imported(zip_of(files)).listed


@pytest.mark.parametrize(
    ("values", "labels", "cause"),
    [
        ((0, 255, 255), TWO, r"(?s)3 of 3 cases.*labelsTr/c_0.*value 255.*--label-map 255=1`"),
        ((0, 0.25, 1), None, "fractions, such as 0.25"),
        ((0, 0, 0), None, "nothing but background"),
    ],
)
def test_a_fault_of_all_masks_fails_the_import(imported, values, labels, cause):
    with pytest.raises(JobError, match=cause):
        imported(zip_of(decathlon(3, values, labels=labels)))

"""Runs and evaluations that can be paired."""

import numpy as np
import pytest
from scipy import stats

from tests.support.fake_segmenter import evaluate_cases
from towerwatch_server.comparisons import bootstrap

CONTENTS, LABELS = np.arange(1, 41), np.arange(40) % 3
ON_SQLITE = pytest.mark.parametrize(
    "server", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)], indirect=True
)


def wrong_at(*rows):
    return (LABELS + np.isin(np.arange(len(LABELS)), rows)) % 3


def counts(found):
    return found["paired"]["fixed"]["count"], found["paired"]["broken"]["count"]


def test_two_runs_are_compared_at_their_best_epochs_or_at_those_asked_for(rivals):
    rivals.dataset(CONTENTS, LABELS)
    a = rivals.classifier(wrong_at(*range(12)), LABELS, losses=[0.1, 0.2], sureness=CONTENTS)
    b = rivals.classifier(LABELS, wrong_at(0, 30), checkpoints={"every_steps": 7})
    found = rivals.compare(a[:12], b, limit=2)
    paired = found["paired"]
    assert (found["a"]["id"], found["a"]["epoch"], found["b"]["epoch"]) == (a, 1, 2)
    assert found["spec_differences"] == [{"path": "checkpoints.every_steps", "a": None, "b": 7}]
    assert (paired["a"], paired["b"], paired["difference"]) == (28 / 40, 38 / 40, 10 / 40)
    assert counts(found) == (11, 1)
    assert paired["interval"]["p_value"] == pytest.approx(stats.binomtest(11, 12).pvalue)
    assert [one["source"] for one in paired["fixed"]["items"]] == ["15.png", "14.png"]
    assert paired["broken"]["items"] == [
        {"index_a": 34, "index_b": 34, "source": "34.png", "label": "class0"}
        | {"a": "class0", "b": "class1"}
    ]
    assert (found["outcome"], found["declined"], found["warnings"]) == ("better", None, [])
    assert rivals.compare(b, a)["outcome"] == "worse"
    assert counts(rivals.compare(a, a, epoch_b=2)) == (12, 0)
    alike = rivals.compare(a, b, epoch_a=2, epoch_b=1)
    assert alike["verdict"] == "A and B are right and wrong alike throughout the 40 examples."
    assert alike["outcome"] == "unclear"


def test_an_evaluation_is_paired_with_a_run_even_once_their_data_set_is_deleted(api, rivals):
    rivals.dataset(CONTENTS, LABELS, train=100)
    run = rivals.classifier(wrong_at(1, 2, 3))
    evaluation = api.write(f"/runs/{run}/checkpoints/best/evaluations", {"tta": "flips"})["id"]
    assert rivals.compare(run, evaluation)["declined"]["reason"] == "not_scored"
    rivals.worker.claim().evaluate(LABELS, wrong_at(3, 4), np.ones(40)).end()
    found = rivals.compare(run, evaluation[:12])
    assert counts(found) == (2, 1)
    assert (found["b"]["kind"], found["b"]["run"]) == ("evaluation", run)
    assert found["b"]["metrics"]["accuracy"] == found["paired"]["b"]
    assert found["spec_differences"] == [{"path": "validation.tta", "a": "none", "b": "flips"}]
    refused = rivals.compare(run, evaluation, 422, epoch_b=1)
    assert [error["field"] for error in refused["errors"]] == ["epoch_b"]
    api.write("/datasets/set@1?force=true", method="DELETE")
    assert rivals.compare(run, evaluation) == found


@ON_SQLITE
def test_versions_are_paired_by_content_whatever_the_order_of_examples_and_classes(rivals):
    rivals.dataset(CONTENTS, LABELS)
    a = rivals.classifier(wrong_at(0, 1, 2))
    reversed_classes = ["class2", "class1", "class0"]
    rivals.dataset(CONTENTS[::-1], 2 - LABELS[::-1], train=10, classes=reversed_classes)
    found = rivals.compare(a, rivals.classifier(2 - wrong_at(2, 6)[::-1]))
    assert counts(found) == (2, 1)
    assert found["paired"]["broken"]["items"] == [
        {"index_a": 4 + 6, "index_b": 10 + 39 - 6, "source": "10.png", "label": "class0"}
        | {"a": "class0", "b": "class1"}
    ]
    assert {"path": "dataset", "a": "set@1", "b": "set@2"} in found["spec_differences"]


@ON_SQLITE
def test_ten_fixed_pictures_of_one_subject_do_not_make_b_better(rivals):
    rivals.dataset(CONTENTS, LABELS)
    a = rivals.classifier(wrong_at(*range(10)))
    assert rivals.compare(a, rivals.classifier(LABELS))["outcome"] == "better"
    rivals.dataset(CONTENTS, LABELS, subjects=[7] * 10 + [0] * 30)
    found = rivals.compare(a, rivals.classifier(LABELS))
    assert (found["outcome"], found["paired"]["subject_count"]) == ("unclear", 31)
    assert found["paired"]["interval"]["method"] == "mcnemar_and_bootstrap"
    assert found["paired"]["interval"]["p_value"] > 0.05


@ON_SQLITE
def test_dice_is_the_runs_own_and_is_resampled_by_subject(rivals):
    random = np.random.default_rng(0)
    dice_a = random.uniform(0.6, 0.8, (16, 2))
    dice_b = dice_a + random.normal(0.03, 0.02, (16, 2))
    dice_a[0, 1], dice_b[0, 1] = np.nan, 0  # B finds a structure that the case does not have.
    rivals.dataset(CONTENTS[:16], subjects=np.arange(16) // 2 + 1)
    a, b = rivals.segmenter(dice_a), rivals.segmenter(dice_b)
    found = rivals.compare(a, b)
    paired, changes = found["paired"], np.nanmean(dice_b, 1) - np.nanmean(dice_a, 1)
    assert (paired["metric"], paired["subject_count"]) == ("macro_dice", 8)
    assert paired["difference"] == pytest.approx(changes.mean()) == paired["b"] - paired["a"]
    expected = bootstrap.interval(changes.reshape(8, 2).sum(1), np.full(8, 2))
    assert paired["interval"] == pytest.approx(expected.model_dump())
    assert counts(found) == ((changes > 0).sum(), (changes < 0).sum())
    assert paired["fixed"]["items"][0]["index_a"] == 4 + changes.argmax()
    worst = paired["broken"]["items"][0]
    assert (worst["a"], worst["b"], worst["label"]) == (dice_a[0, 0], dice_b[0, 0] / 2, None)
    assert "on 16 cases of 8 subjects" in found["verdict"]


@ON_SQLITE
def test_a_few_cases_give_a_difference_but_no_interval(api, rivals):
    rivals.dataset(CONTENTS[:3])
    run = rivals.segmenter([[0.5, 0.5]] * 3)
    evaluation = api.write(f"/runs/{run}/checkpoints/best/evaluations", {})["id"]
    evaluate_cases(rivals.worker.claim(), [np.zeros((2, 2, 2), np.uint8)] * 3, [[1, 0.5]] * 3).end()
    found = rivals.compare(run, evaluation)
    assert (found["outcome"], found["paired"]["interval"]) == ("unclear", None)
    assert found["verdict"].startswith("Too few to tell: Dice goes from 0.500 to 0.750 on 3 cases")
    assert found["warnings"] == []
    api.write("/datasets/set@1?force=true", method="DELETE")
    (warning,) = rivals.compare(run, evaluation)["warnings"]
    assert "its subjects are not known" in warning


@ON_SQLITE
def test_a_run_with_no_finite_score_is_compared_at_its_latest_epoch(rivals):
    rivals.dataset(CONTENTS, LABELS)
    a = rivals.classifier(LABELS)
    found = rivals.compare(a, rivals.classifier(LABELS, wrong_at(5), losses=[np.nan] * 2))
    assert (found["b"]["epoch"], found["b"]["metrics"], counts(found)) == (
        2,
        {"loss": "NaN"},
        (0, 1),
    )
    assert found["warnings"] == ["B has no best epoch, so its latest is compared."]

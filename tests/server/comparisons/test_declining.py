"""What cannot be paired is declined with its reason, and still gets its spec differences."""

import pytest

from tests.server.comparisons.test_comparisons import CONTENTS, LABELS, ON_SQLITE, wrong_at


@pytest.fixture
def a(rivals):
    rivals.dataset(CONTENTS, LABELS)
    return rivals.classifier(LABELS, seed=5)


def declined(found, reason):
    assert (found["outcome"], found["paired"]) == ("declined", None)
    assert found["declined"] == {"reason": reason, "message": found["verdict"]}
    assert "seed" in [one["path"] for one in found["spec_differences"]]
    return found["verdict"]


@ON_SQLITE
@pytest.mark.parametrize(
    ("contents", "labels", "shared"),
    [
        pytest.param([99, *CONTENTS[1:]], LABELS, 39, id="other pixels under the same name"),
        pytest.param(CONTENTS, wrong_at(0, 1), 38, id="mended labels"),
        pytest.param([*CONTENTS, 1], [*LABELS, 0], 40, id="a further copy"),
    ],
)
def test_other_validation_examples(rivals, a, contents, labels, shared):
    rivals.dataset(contents, labels)
    b = rivals.classifier(labels)
    for found in (rivals.compare(a, b), rivals.compare(b, a)):
        message = declined(found, "examples_differ")
        assert f"set@2 has {len(labels)}" in message
        assert f"and {shared} have the same content and labels" in message


@ON_SQLITE
def test_cases_of_a_deleted_data_set_are_paired_only_with_its_own(api, rivals):
    rivals.dataset(CONTENTS[:2])
    a = rivals.segmenter([[1, 1]] * 2, seed=5)
    rivals.dataset(CONTENTS[:2])
    b = rivals.segmenter([[1, 1]] * 2)
    assert rivals.compare(a, b)["paired"]["example_count"] == 2
    api.write("/datasets/set@2?force=true", method="DELETE")
    message = declined(rivals.compare(a, b), "examples_unknown")
    assert message.startswith("B's data set, set@2, has been deleted")
    assert rivals.compare(b, b)["paired"]["example_count"] == 2


@ON_SQLITE
def test_other_classes_or_another_task(rivals, a):
    rivals.dataset(CONTENTS, LABELS, classes=["class0", "class1", "cat"])
    message = declined(rivals.compare(a, rivals.classifier(LABELS)), "classes_differ")
    assert message == "The classes differ: only A has 'class2', and only B has 'cat'."
    rivals.dataset(CONTENTS[:2])
    message = declined(rivals.compare(a, rivals.segmenter([[1, 1]] * 2)), "tasks_differ")
    assert message == "A classifies pictures and B segments volumes."


@ON_SQLITE
def test_runs_without_a_record_of_their_examples(api, rivals, a):
    unwatched = rivals.classifier(None, watch={"examples": False})
    found = rivals.compare(a, unwatched)
    assert "B did not record its examples in epoch 1" in declined(found, "not_recorded")
    assert found["b"]["metrics"] == {"loss": 1}
    message = declined(rivals.compare(rivals.submit(), a), "not_scored")
    assert message == "A has no validated epoch (its state is queued)."
    one, other = (
        api.write("/runs", {"params": params})["id"]
        for params in ({"seed": 1, "net": {"depth": [2]}}, {"seed": 2})
    )
    found = rivals.compare(one, other)
    assert declined(found, "tracked").startswith("A is a tracked run")
    assert found["spec_differences"][0] == {"path": "net.depth", "a": [2], "b": None}


@ON_SQLITE
def test_a_wrong_id_or_epoch_is_an_error_that_names_the_side(rivals, a):
    assert rivals.compare(a, "0" * 32, 404)["detail"].startswith("B: There is no run or evaluation")
    detail = rivals.compare(a, a, 404, epoch_a=9)["detail"]
    assert detail == "A: The run has no such epoch. Its latest is epoch 1."
    assert rivals.compare(a, a, 422, limit=1001)["errors"][0]["field"] == "limit"

"""Asking for an evaluation, and reading its results."""

from sklearn.metrics import precision_recall_fscore_support


def test_by_default_it_scores_the_test_split_or_else_validation(api, run, evaluate, worker):
    worker.add_dataset(api)  # A newer version is not the run's.
    found = api.read(evaluate(run))
    assert (found["dataset"], found["split"]) == ("shapes@1", "validation")
    assert (found["example_count"], found["warnings"], found["metrics"]) == (32, [], {})
    worker.claim().evaluate().end()

    counts = {"train": [1, 1, 1], "validation": [1, 1, 1], "test": [2, 2, 2]}
    splits = {split: sum(row) for split, row in counts.items()}
    worker.add_dataset(api, "held", splits=splits, class_counts=counts)
    assert api.read(evaluate(run, dataset="held"))["split"] == "test"
    assert worker.claim().job.split == "test"


def test_only_classes_with_examples_must_be_known_to_the_model(api, run, evaluate, worker):
    counts = {"train": [5, 5, 5], "validation": [2, 0, 2]}
    names = ["class2", "Class1", "class0"]
    worker.add_dataset(api, "other", names=names, class_counts=counts, max_side=64)
    path = f"{run}/checkpoints/best/evaluations"
    refusal = api.refused(path, {"dataset": "other", "split": "train"})["dataset"]
    assert "cannot predict: 'Class1'" in refusal
    assert "Did you mean 'class1'?" in refusal
    assert "no test split" in api.refused(path, {"split": "test"})["split"]
    assert "Did you mean 'other'?" in api.refused(path, {"dataset": "othre"})["dataset"]

    absent, shrunk = api.read(evaluate(run, dataset="other"))["warnings"]
    assert absent == "The split has no example of 'class1'."
    assert "larger than 64 pixels has been shrunk more than in training" in shrunk


def test_results_are_there_once_it_has_succeeded(api, run, evaluate, worker):
    labels, predictions = [0, 0, 1, 1, 2], [0, 1, 1, 0, 1]
    evaluation = evaluate(run)
    worker.claim().evaluate().end("crashed")
    attempt = worker.claim().evaluate(labels, predictions, [0.5, 2, float("nan"), float("inf"), 3])
    for part in ("confusion", "examples"):
        assert "is running" in api.read(f"{evaluation}/{part}", 409)["detail"]
    attempt.end()

    assert api.read(evaluation)["metrics"] == {"loss": "NaN", "accuracy": 0.4}
    confusion = api.read(f"{evaluation}/confusion")
    assert (confusion["epoch"], confusion["step"]) == (2, 8)
    assert confusion["matrix"] == [[1, 1, 0], [1, 1, 0], [0, 1, 0]]
    f1 = precision_recall_fscore_support(labels, predictions, zero_division=0)[2]
    assert [one["f1"] for one in confusion["per_class"]] == f1.tolist()

    examples = f"{evaluation}/examples"
    assert api.column(examples, "loss", sort="loss", limit=2) == ["NaN", "Infinity", 3, 2, 0.5]
    assert api.column(examples, "index", prediction="class1") == [101, 102, 104]
    assert api.column(examples, "source", label="class1", prediction="class0") == ["3.png"]
    assert api.column(examples, "index", wrong=True) == [101, 103, 104]
    assert list(api.refused(examples, method="GET", params={"prediction": "x"})) == ["prediction"]
    assert "a run's epochs" in api.read(examples, 422, sort="suspicion")["detail"]


def test_it_queues_like_a_run_of_one_tower(api, submit, evaluate, hire):
    rig = hire("rig", gpus=2)
    rig.claim()
    run = submit(spec={"towers": 2})
    training = rig.claim().start().epoch(0.1)
    evaluation = evaluate(run)
    assert api.read(evaluation)["state_reason"] == "needs 1 GPU; 0 of 2 are free on rig"

    evaluate(run, device="cpu")
    assert rig.claim().gpus == []
    training.finish()
    assert rig.claim().gpus == [0]


def test_it_holds_its_data_set_only_until_it_ends(server, api, run, evaluate, worker):
    worker.add_dataset(api, "other", seed=1)
    evaluation = evaluate(run, dataset="other")
    refusal = api.write("/datasets/other?force=true", method="DELETE", expect=409)
    assert evaluation[13:21] in refusal["detail"]

    attempt = worker.claim()
    shard = attempt.fetch(attempt.job.shards()[0])
    attempt.evaluate().end()
    api.write("/datasets/other", method="DELETE")
    server.clean()
    assert shard not in server.stored_files()
    assert api.read(evaluation)["dataset"] == "other@1"
    assert api.column(f"{evaluation}/examples", "source") == ["0.png", "1.png"]

    api.write("/datasets/shapes?force=true", method="DELETE")
    assert "deleted" in api.write(f"{run}/checkpoints/best/evaluations", {}, 409)["detail"]

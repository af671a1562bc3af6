"""Each epoch's figures and confusion matrix."""

import csv

import numpy as np
from sklearn import metrics

from towerwatch_server.insights.tables import epochs


def test_per_class_figures_agree_with_scikit_learn(api, submit, worker):
    # Class 3 is never predicted, class 4 has no examples, and class 5 has neither.
    random, labels = np.random.default_rng(0), range(6)
    truth, predicted = random.choice([0, 1, 2, 3], 200), random.choice([0, 1, 2, 4], 200)
    matrix = metrics.confusion_matrix(truth, predicted, labels=labels).tolist()
    worker.add_dataset(api, classes=6)
    run = submit()
    assert "No epoch has been validated" in api.read(f"{run}/confusion", 404)["detail"]
    worker.claim().start().epoch(0.5, matrix).epoch(0.4)

    reply = api.read(f"{run}/confusion", epoch=1)
    assert (reply["step"], reply["matrix"]) == (4, matrix)
    figures = metrics.precision_recall_fscore_support(
        truth, predicted, labels=labels, zero_division=0
    )
    for name, expected in zip(("precision", "recall", "f1", "support"), figures, strict=True):
        np.testing.assert_allclose([scores[name] for scores in reply["per_class"]], expected)
    assert api.read(f"{run}/confusion")["epoch"] == 2
    assert "latest is epoch 2" in api.read(f"{run}/confusion", 404, epoch=3)["detail"]


def test_the_table_has_a_row_per_epoch_even_when_its_checkpoint_was_pruned(api, submit, worker):
    run = submit(spec={"epochs": 4, "checkpoints": {"keep_best": 1}})
    worker.claim().start().finish(0.4, 0.3, 0.2, 0.1)
    rows = list(csv.reader(api.get(f"{run}/epochs.csv").text.splitlines()))
    assert rows[:2] == [
        ["epoch", "lr", "train_loss", "val_loss", "step"],
        ["1", "0.5", "0.25", "0.4", "4"],
    ]
    assert [row[0] for row in rows[1:]] == ["1", "2", "3", "4"]


def test_no_figure_s_name_becomes_a_formula_in_the_table(server, api, submit, worker):
    run = submit()
    worker.claim().start().finish(0.4, 0.3, 0.2)
    with server.backend.db.write() as tx:
        tx.execute(epochs.update().values(metrics={"=1+1": -1.0, "val/dice/a;=2": 2.0}))
    heading, first, *_ = api.get(f"{run}/epochs.csv").text.splitlines()
    assert (heading, first) == ('epoch,lr,"\'=1+1","val_dice_a;=2",step', "1,,-1.0,2.0,4")

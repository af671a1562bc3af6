"""Have a fake worker's attempt report each example's figures, from logits that a test gives."""

from collections import defaultdict

import numpy as np
from scipy.special import log_softmax

from towerwatch.formats.dataset_index import DatasetIndex
from towerwatch.formats.example_table import write_table
from towerwatch.wire.reports import EpochExamples


def figures_of(logits, labels):
    """The columns of a classifier's table, but for `mean_margin`."""
    logs, rows = log_softmax(np.asarray(logits, np.float64), axis=1), np.arange(len(labels))
    others = logs.copy()
    others[rows, labels] = -np.inf
    return {
        "loss": np.float32(-logs[rows, labels]),
        "prediction": logs.argmax(axis=1).astype(np.min_scalar_type(logs.shape[1] - 1)),
        "probability": np.float32(np.exp(logs.max(axis=1))),
        "margin": np.float32(logs[rows, labels] - others.max(axis=1)),
        "probabilities": np.float32(np.exp(logs)),
    }


class FakeLedger:
    """Call it before `attempt.epoch()`: it reports for the epoch that will end there."""

    def __init__(self, attempt):
        self.attempt = attempt
        self.index = DatasetIndex.decode(attempt.fetch(attempt.job.dataset.index))
        self._margins = defaultdict(list)

    def labels(self, split):
        return self.index.labels[self.index.members(split)]

    def classified(self, split, logits, met=None, without=(), **fields):
        """Returns the columns. `without` names those to leave out."""
        labels = self.labels(split)
        met = np.ones(len(labels), bool) if met is None else met
        columns = figures_of(logits, labels)
        self._margins[split].append(np.ma.masked_invalid(np.where(met, columns["margin"], np.nan)))
        columns["mean_margin"] = np.float32(
            np.ma.stack(self._margins[split]).mean(0).filled(np.nan)
        )
        chosen = (columns["loss"][met & (labels == n)] for n in range(np.shape(logits)[1]))
        losses = [float(part.mean()) if len(part) else None for part in chosen]
        kept = {name: column for name, column in columns.items() if name not in without}
        self.report(split, met, kept, class_losses=losses, **fields)
        return columns

    def report(self, split, met, columns, **fields):
        attempt = self.attempt
        epoch = attempt.step // attempt.epoch_steps + 1
        table = attempt.put_written(lambda file: write_table(file, met, columns))
        step = epoch * attempt.epoch_steps
        attempt.report(EpochExamples(split=split, step=step, epoch=epoch, table=table, **fields))

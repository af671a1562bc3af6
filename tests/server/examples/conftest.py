"""Runs whose examples a fake worker reports, and what each should then be said to hold."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import confusion_matrix

from tests.support.fake_examples import FakeLedger

INDICES = {"train": range(128), "validation": range(128, 160)}
CLASSES = ["class0", "class1", "class2"]
MOSTLY_ON_SQLITE = pytest.mark.parametrize(
    "server", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)], indirect=True
)
"""For tests of what is made of the files. test_lifetime.py has every query on both databases."""


@dataclass
class Recorder:
    """It keeps the logits that it reports, and works out from those alone what must be listed."""

    ledger: FakeLedger
    seed: int = 0
    logits: dict = field(default_factory=dict)
    """By epoch and index, of the examples that were met."""

    def epoch(self, *, missed=(), logits=None, without=(), scored=True):
        """`logits` are some examples', by index. The others' are drawn at random."""
        attempt = self.ledger.attempt
        epoch = attempt.step // attempt.epoch_steps + 1
        drawn = np.random.default_rng([self.seed, epoch]).normal(0, 2, (160, 3))
        for index, given in (logits or {}).items():
            drawn[index] = given
        for split, indices in INDICES.items():
            with np.errstate(invalid="ignore"):
                self.ledger.classified(split, drawn[indices], ~np.isin(indices, missed), without)
        self.logits[epoch] = {index: drawn[index] for index in range(160) if index not in missed}
        if scored:
            matrix = confusion_matrix(np.arange(128, 160) % 3, drawn[128:].argmax(axis=1))
            attempt.epoch(1 / epoch, matrix.tolist())
        else:
            attempt.train_epoch()
        return self

    def item(self, index, epoch):
        label, shares = index % 3, softmax(self.logits[epoch][index])
        so_far = [met[index] for one, met in self.logits.items() if one <= epoch and index in met]
        margins = [row[label] - np.delete(row, label).max() for row in so_far]
        return {
            "epoch": epoch, "index": index, "source": f"{index}.png", "label": CLASSES[label],
            "prediction": CLASSES[shares.argmax()], "probability": shares.max(),
            "loss": -np.log(shares[label]), "margin": margins[-1], "mean_margin": np.mean(margins),
        }  # fmt: skip

    def items(self, split, epoch):
        return [self.item(index, epoch) for index in INDICES[split] if index in self.logits[epoch]]


def close_to(items):
    def near(value):
        return pytest.approx(value, rel=1e-5, abs=1e-6) if isinstance(value, float) else value

    return [{name: near(value) for name, value in item.items()} for item in items]


@pytest.fixture
def run(submit):
    return submit()


@pytest.fixture
def recorder(run, worker):
    return Recorder(FakeLedger(worker.claim().start()))

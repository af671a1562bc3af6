"""The losses and the training scores of voxels, against their formulas in NumPy."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from tests.support.datasets import resolved
from tests.support.volumes import volume_facts
from towerwatch_worker.volumes.dice import Agreement
from towerwatch_worker.volumes.windows import decide

pytestmark = pytest.mark.heavy

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.choice(3, (3, 60), p=[0.7, 0.2, 0.1]).astype(np.int32)
LABELS[2] = 0
LOGITS = RANDOM.normal(0, 2, (3, 60, 3)).astype(np.float32)
WEIGHTS = [0.5, 1, 4]


def expected(name, logits):
    """With a channel for each class, or for each but the background."""
    truth = np.eye(3)[LABELS][..., -logits.shape[-1] :]
    is_softmax = logits.shape[-1] == 3 and name != "focal"
    p = softmax(logits, axis=-1) if is_softmax else expit(logits)
    if name == "dice":
        p, y = p[..., -2:], truth[..., -2:]
        return np.mean(1 - (2 * (p * y).sum(1) + 1) / ((p**2).sum(1) + (y**2).sum(1) + 1), axis=1)
    hit = np.where(truth, p, 1 - p)
    terms = -truth * np.log(p) if is_softmax else -np.log(hit)
    if name == "focal":
        terms *= np.where(truth, 0.75, 0.25) * (1 - hit) ** 2
    return (terms.sum(axis=-1) * np.take(WEIGHTS, LABELS)).mean(axis=1)


@pytest.mark.parametrize("channels", [2, 3])
@pytest.mark.parametrize("name", ["cross_entropy", "focal", "dice"])
def test_a_loss_is_its_formula_from_logits_and_from_a_volumes_probabilities_in_parts(
    name, channels
):
    from towerwatch_worker.tasks.voxel_losses import VoxelLoss

    section = {"name": name, "class_weights": None if name == "dice" else WEIGHTS}
    loss, logits = VoxelLoss(resolved(volume_facts(), loss=section).loss, 3), LOGITS[..., :channels]
    wanted = expected(name, logits.astype(np.float64))
    np.testing.assert_allclose(loss.from_sums(loss.sums(logits, LABELS)).loss, wanted, rtol=1e-5)
    again = loss.logits(loss.probabilities(logits))
    parts = loss.sums(again[:, :7], LABELS[:, :7]) + loss.sums(again[:, 7:], LABELS[:, 7:])
    np.testing.assert_allclose(loss.from_sums(parts).loss, wanted, rtol=1e-4)


def test_the_vaes_terms_are_means_for_each_example():
    from towerwatch_worker.tasks.voxel_losses import vae_losses

    volumes, rebuilt = RANDOM.normal(size=(2, 3, 4, 4, 4, 2)).astype(np.float32)
    mean, log_variance = RANDOM.normal(size=(2, 3, 5)).astype(np.float32)
    error, divergence = vae_losses(volumes, rebuilt, mean, log_variance)
    np.testing.assert_allclose(error, ((volumes - rebuilt) ** 2).reshape(3, -1).mean(1), rtol=1e-5)
    terms = mean**2 + np.exp(log_variance) - log_variance - 1
    np.testing.assert_allclose(divergence, terms.mean(axis=1), rtol=1e-5)


@pytest.mark.parametrize("channels", [2, 3])
def test_a_crops_scores_are_those_of_a_case(channels):
    from towerwatch_worker.tasks.voxel_scores import crop_scores

    logits = LOGITS[..., :channels].copy()
    logits[2, :, -2:] = -20
    scores = crop_scores(logits, LABELS, 3)
    for n, labels in enumerate(LABELS):
        mask = decide(expit(logits[n]).reshape(3, 4, 5, -1), 3, (3, 4, 5))
        agreement = Agreement.of(labels.reshape(3, 4, 5), mask, 3)
        for name, rows in scores.items():
            assert rows[n].numpy() == pytest.approx(getattr(agreement, name)()), name
    assert scores["macro_dice"][2] == 1

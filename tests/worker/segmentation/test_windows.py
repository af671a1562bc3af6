"""Sliding windows, the decision at each voxel, and Dice, against plain NumPy and scikit-learn."""

from itertools import product

import numpy as np
import pytest
from scipy import ndimage
from sklearn.metrics import confusion_matrix, f1_score

from towerwatch_worker.volumes.dice import Agreement, worst_slices
from towerwatch_worker.volumes.windows import Tiling, decide

RANDOM = np.random.default_rng(0)


@pytest.mark.parametrize("shape", [(8, 8, 8), (3, 8, 21), (9, 30, 1), (17, 5, 12)])
@pytest.mark.parametrize(("overlap", "flips"), [(0, True), (0.5, False), (0.9, False)])
def test_a_model_that_looks_at_each_voxel_alone_gives_what_it_would_whole(shape, overlap, flips):
    image, seen = RANDOM.normal(size=(*shape, 2)).astype(np.float32), set()

    def run(windows):
        seen.add(windows.shape[1:])
        assert len(windows) <= 3
        return np.tanh(windows[..., ::-1])

    found = Tiling([8, 8, 8], [8, 8, 8], 4, overlap).probabilities(image, run, 3, flips=flips)
    np.testing.assert_allclose(found, np.tanh(image[..., ::-1]), atol=1e-5)
    assert seen == {(8, 8, 8, 2)}


def test_a_window_grows_with_the_volume_between_its_limits():
    assert Tiling([16, 16, 16], [32, 32, 32], 8, 0.5).window((5, 17, 90)) == [16, 24, 32]


def test_a_voxel_is_mostly_judged_by_the_window_that_has_it_nearest_the_middle():
    def distance_from_middle(windows):
        distances = np.abs(np.arange(16) - 7.5)[None, :, None, None, None]
        return np.broadcast_to(distances, windows.shape)

    tiling, image = Tiling([16, 4, 4], [16, 4, 4], 4, 0.5), np.zeros((48, 4, 4, 1), np.float32)
    found = tiling.probabilities(image, distance_from_middle, 2, flips=False)[8:-8]
    assert found.max() < 4.1
    assert found.min() < 0.6


def test_flips_average_all_eight_mirror_images():
    image = RANDOM.normal(size=(4, 4, 4, 1)).astype(np.float32)
    lopsided = RANDOM.normal(size=(4, 4, 4, 1)).astype(np.float32)
    found = Tiling([4] * 3, [4] * 3, 4, 0).probabilities(image, lopsided.__mul__, 5, flips=True)
    mirrors = [lopsided[::x, ::y, ::z] for x, y, z in product((1, -1), repeat=3)]
    np.testing.assert_allclose(found, image * np.mean(mirrors, axis=0), atol=1e-6)


def test_without_a_channel_for_background_a_voxel_needs_more_than_half():
    voxels = [[0.5, 0.2], [0.6, 0.9], [0.7, 0.7], [np.nan, np.nan], [0.51, 0]]
    probabilities = np.array(voxels, np.float32).reshape(5, 1, 1, 2)
    assert decide(probabilities, 3, (5, 1, 1)).ravel().tolist() == [0, 2, 1, 0, 1]
    assert decide(probabilities, 2, (5, 1, 1)).ravel().tolist() == [0, 1, 0, 0, 0]


def test_probabilities_are_resampled_before_the_decision():
    probabilities = RANDOM.random((5, 6, 4, 3)).astype(np.float32)
    zoomed = ndimage.zoom(probabilities, (3, 0.5, 1.75, 1), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_array_equal(decide(probabilities, 3, (15, 3, 7)), zoomed.argmax(axis=-1))


def test_dice_is_f1_over_voxels_and_leaves_out_a_class_that_neither_mask_has():
    truth = RANDOM.choice(np.array([0, 1, 2], np.uint8), (6, 7, 8), p=[0.7, 0.25, 0.05])
    predicted = np.where(RANDOM.random(truth.shape) < 0.2, np.uint8(4), truth)
    agreement, flat = Agreement.of(truth, predicted, 5), (truth.ravel(), predicted.ravel())
    assert agreement.confusion.tolist() == confusion_matrix(*flat, labels=range(5)).tolist()
    for average, found in (("macro", agreement.macro_dice()), ("micro", agreement.micro_dice())):
        assert found == pytest.approx(f1_score(*flat, labels=[1, 2, 4], average=average))
    assert np.isnan(agreement.class_dice()).tolist() == [False, False, True, False]
    union = f1_score(*(np.isin(mask, [2, 4]) for mask in flat))
    assert agreement.region_dice([2, 4]) == pytest.approx(union)
    assert agreement.accuracy() == np.mean(truth == predicted)


def test_empty_masks_agree_and_one_false_voxel_ends_that():
    empty = np.zeros((3, 4, 5), np.uint8)
    same, speck = Agreement.of(empty, empty, 3), empty.copy()
    assert (same.macro_dice(), same.micro_dice(), same.region_dice([1])) == (1, 1, 1)
    speck[2, 1, 3] = 2
    assert Agreement.of(empty, speck, 3).macro_dice() == 0
    assert worst_slices(empty, speck) == worst_slices(speck, speck) == [2, 1, 3]

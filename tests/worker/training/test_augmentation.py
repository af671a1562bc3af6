"""Each change does what its name says, and depends on the seed, the epoch and the example alone."""

import numpy as np
import pytest

from towerwatch_worker.tasks.augmentation import augment

PICTURE = np.random.default_rng(0).integers(64, 192, (20, 30, 3), np.uint8)


def draws(name, picture=PICTURE):
    return [augment(picture, [name], seed=0, epoch=1, index=index) for index in range(400)]


@pytest.mark.parametrize(
    ("name", "flip"), [("flip_left_right", np.fliplr), ("flip_up_down", np.flipud)]
)
def test_a_flip_mirrors_about_half_of_the_pictures(name, flip):
    mirrored = sum(np.array_equal(result, flip(PICTURE)) for result in draws(name))
    untouched = sum(np.array_equal(result, PICTURE) for result in draws(name))
    assert mirrored + untouched == 400
    assert 160 < mirrored < 240


def test_a_shift_is_any_crop_of_the_picture_padded_by_a_tenth():
    padded = np.pad(PICTURE, [(2, 2), (3, 3), (0, 0)], mode="edge")
    crops = {padded[y : y + 20, x : x + 30].tobytes() for y in range(5) for x in range(7)}
    assert {result.tobytes() for result in draws("shift")} == crops


def test_brightness_adds_one_amount_to_a_picture():
    changes = np.array(draws("brightness"), int) - PICTURE
    assert not np.ptp(changes, axis=(1, 2, 3)).any()
    assert (changes.min(), changes.max()) == (-32, 32)


def test_brightness_saturates_and_does_not_wrap_round():
    results = np.array(draws("brightness", np.array([[[0], [255]]], np.uint8)))
    assert results[:, 0, 0].max() == 32
    assert results[:, 0, 1].min() == 255 - 32


def test_contrast_scales_the_spread_and_keeps_the_mean():
    results = np.array(draws("contrast"))
    factors = results.std(axis=(1, 2, 3)) / PICTURE.std()
    np.testing.assert_allclose([factors.min(), factors.max()], [0.8, 1.2], atol=0.01)
    np.testing.assert_allclose(results.mean(axis=(1, 2, 3)), PICTURE.mean(), atol=0.5)


def test_policies_stand_for_their_lists():
    standard = ["flip_left_right", "shift", "brightness", "contrast"]
    assert np.array_equal(
        augment(PICTURE, "standard", 0, 1, 2), augment(PICTURE, standard, 0, 1, 2)
    )
    assert np.array_equal(augment(PICTURE, "none", 0, 1, 2), PICTURE)


def test_the_seed_the_epoch_and_the_example_each_change_the_draw():
    places = [(0, 1, 2), (1, 1, 2), (0, 2, 2), (0, 1, 3), (0, 2, 1)]
    results = [augment(PICTURE, "standard", *place).tobytes() for place in places * 2]
    assert results[:5] == results[5:]
    assert len(set(results)) == 5

"""Each change does what its name says, and depends on its generator alone."""

import colorsys

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import ndimage

from towerwatch.spec.augmentation import Change, changes_of
from towerwatch_worker.tasks.augmentation import augment

PICTURE = np.random.default_rng(0).integers(64, 192, (20, 30, 3), np.uint8)
COLOURS = np.random.default_rng(1).integers(0, 256, (20, 30, 3), np.uint8)
COLOURS[0, :4] = [(0, 0, 0), (255, 255, 255), (9, 9, 0), (0, 200, 200)]
WHITE = np.full((41, 61, 1), 255, np.uint8)


def draws(policy, picture=PICTURE, count=400):
    changes = changes_of(policy)
    return [augment(picture, changes, np.random.default_rng(seed)) for seed in range(count)]


def exactly(picture, **amounts):
    changes = [Change(name=name, range=[amount] * 2) for name, amount in amounts.items()]
    return draws(changes, picture, 1)[0]


def through_hsv(picture, change):
    hsv = [change(*colorsys.rgb_to_hsv(*pixel)) for pixel in picture.reshape(-1, 3) / 255]
    return 255 * np.reshape([colorsys.hsv_to_rgb(*pixel) for pixel in hsv], picture.shape)


@pytest.mark.parametrize(
    ("change", "flip", "share"),
    [
        (Change(name="flip_left_right"), np.fliplr, 0.5),
        (Change(name="flip_up_down", probability=0.2), np.flipud, 0.2),
    ],
)
def test_a_flip_mirrors_its_share_of_the_pictures(change, flip, share):
    mirrored = sum(np.array_equal(result, flip(PICTURE)) for result in draws([change]))
    untouched = sum(np.array_equal(result, PICTURE) for result in draws([change]))
    assert mirrored + untouched == 400
    assert mirrored / 400 == pytest.approx(share, abs=0.06)


def test_a_shift_is_any_crop_of_the_picture_padded_by_a_tenth():
    padded = np.pad(PICTURE, [(2, 2), (3, 3), (0, 0)])
    crops = {padded[y : y + 20, x : x + 30].tobytes() for y in range(5) for x in range(7)}
    assert {result.tobytes() for result in draws([Change(name="shift")], count=1000)} == crops


def test_a_rotation_is_about_the_centre_and_keeps_angles_in_an_oblong():
    expected = ndimage.rotate(PICTURE.astype(float), 30, reshape=False, order=1)
    np.testing.assert_allclose(
        exactly(PICTURE, rotate=30)[6:14, 9:21], expected[6:14, 9:21], atol=1
    )


@pytest.mark.parametrize(("amounts", "share"), [({"scale": 0.5}, 1 / 4), ({"pad": 0.2}, 1 / 1.96)])
def test_scaling_and_padding_shrink_the_picture_within_its_frame(amounts, share):
    result = exactly(WHITE, **amounts)
    assert result.mean() / 255 == pytest.approx(share, abs=0.03)
    assert ndimage.center_of_mass(result[..., 0]) == pytest.approx((20, 30), abs=0.6)


def test_movements_in_a_row_are_one_resampling_and_keep_their_order():
    there_and_back = [Change(name="rotate", range=[angle] * 2) for angle in (40, -40)]
    np.testing.assert_allclose(draws(there_and_back, count=1)[0], PICTURE, atol=1)
    centre = ndimage.center_of_mass(exactly(WHITE, scale=0.5, shift=0.2)[..., 0])
    assert centre == pytest.approx((20 + 8, 30 + 12), abs=0.6)


def test_a_blur_has_the_sigma_that_was_drawn():
    expected = ndimage.gaussian_filter(PICTURE.astype(float), (2, 2, 0))
    np.testing.assert_allclose(exactly(PICTURE, blur=2)[6:-6, 6:-6], expected[6:-6, 6:-6], atol=2)


def test_brightness_adds_one_amount_to_a_picture_and_does_not_wrap_round():
    changes = np.array(draws([Change(name="brightness")]), int) - PICTURE
    assert not np.ptp(changes, axis=(1, 2, 3)).any()
    assert (changes.min(), changes.max()) == (-32, 32)
    assert exactly(WHITE, brightness=32).min() == 255


def test_contrast_scales_each_channel_about_its_own_mean():
    tinted = PICTURE // np.array([1, 2, 4], np.uint8)
    means = tinted.mean((0, 1))
    np.testing.assert_allclose(
        exactly(tinted, contrast=0.2), means + (tinted - means) / 5, atol=0.51
    )


@pytest.mark.parametrize("turn", [-0.1, 0, 0.07, 0.5])
def test_hue_turns_the_colour_wheel(turn):
    expected = through_hsv(COLOURS, lambda h, s, v: ((h + turn) % 1, s, v))
    np.testing.assert_allclose(exactly(COLOURS, hue=turn), expected, atol=0.51)


@pytest.mark.parametrize("factor", [0.2, 1.2, 3])
def test_saturation_is_scaled_up_to_full(factor):
    expected = through_hsv(COLOURS, lambda h, s, v: (h, min(1, s * factor), v))
    np.testing.assert_allclose(exactly(COLOURS, saturation=factor), expected, atol=0.51)


def test_grey_has_no_hue_or_saturation_to_change():
    assert np.array_equal(exactly(PICTURE[..., :1], hue=0.3, saturation=0.1), PICTURE[..., :1])


def test_the_policies_are_the_reference_recipes():
    standard, strong = ({c.name: c.range for c in changes_of(p)} for p in ("standard", "strong"))
    assert standard == {
        "flip_left_right": None,
        "brightness": [-32, 32],
        "hue": [-0.1, 0.1],
        "saturation": [0.2, 1.2],
        "contrast": [0.2, 1.2],
    }
    assert strong == standard | {
        "flip_up_down": None,
        "pad": [0, 0.2],
        "scale": [0.5, 1.5],
        "shift": [-0.2, 0.2],
        "rotate": [-45, 45],
        "blur": [0, 2.5],
    }


@pytest.mark.parametrize("picture", [PICTURE, PICTURE[..., :1]], ids=["colour", "grey"])
def test_each_picture_gets_its_own_draw_and_the_same_one_again(picture):
    first, again = (np.array(draws("strong", picture, 50)) for _ in range(2))
    assert (first.shape[1:], first.dtype) == (picture.shape, np.uint8)
    assert np.array_equal(first, again)
    assert len(np.unique(first, axis=0)) == 50


@pytest.mark.parametrize(
    ("name", "amounts"), [("flip_up_down", [0, 1]), ("scale", [0, 1]), ("rotate", [5, -5])]
)
def test_a_range_that_cannot_work_is_refused(name, amounts):
    with pytest.raises(ValidationError, match=name):
        Change(name=name, range=amounts)

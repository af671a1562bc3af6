"""Training crops: where they fall, and that image and labels move together."""

import numpy as np
import pytest

from towerwatch.formats.volumes import Case
from towerwatch.spec.augmentation import Change, changes_of
from towerwatch_worker.tasks.crops import Cropper


def numbered(shape, labels=None):
    """Its three channels are each voxel's x, y and z, counted from 1."""
    labels = np.zeros(shape, np.uint8) if labels is None else labels
    return Case.of(np.indices(shape, np.float32) + 1, labels, labels, (1, 1, 1))


def crops(case, size, count, *, share=0, changes=(), spacing=(1, 1, 1)):
    cropper = Cropper(size, share, changes_of(list(changes), "volumes"), spacing)
    return [cropper(case, np.random.default_rng(seed)) for seed in range(count)]


def test_crops_reach_every_place_and_hold_all_of_a_short_axis():
    found = [image for image, _ in crops(numbered((7, 4, 2)), (4, 4, 4), 60)]
    assert {image[..., 0].max() for image in found} == {4, 5, 6, 7}
    assert {np.count_nonzero(image[..., 0]) for image in found} == {4 * 4 * 2}
    assert {int(image[0, 0, :, 2].argmax()) for image in found} == {1, 2, 3}


@pytest.mark.parametrize(("share", "least", "most"), [(0, 0, 5), (0.5, 15, 35), (1, 38, 62)])
def test_a_share_of_crops_is_on_a_structure_and_a_speck_counts_as_much_as_an_organ(
    share, least, most
):
    labels = np.zeros((30, 30, 30), np.uint8)
    labels[:8, :8, :8], labels[29, 20, 20] = 1, 2
    found = crops(numbered(labels.shape, labels), (4, 4, 4), 100, share=share)
    assert least <= sum((crop == 2).any() for _, crop in found) <= most


@pytest.mark.parametrize("axis", range(3))
def test_a_flip_mirrors_its_own_axis_of_both(axis):
    labels = np.arange(64, dtype=np.uint8).reshape(4, 4, 4)
    case, flip = numbered(labels.shape, labels), Change(name=f"flip_{'xyz'[axis]}", probability=1)
    ((image, mask),) = crops(case, labels.shape, 1, changes=[flip])
    np.testing.assert_array_equal(image, np.flip(case.image(), axis))
    np.testing.assert_array_equal(mask, np.flip(labels, axis))


def test_each_modality_gets_its_own_shift_in_its_own_deviations_and_its_own_scale():
    case = numbered((4, 8, 16))
    plain = case.image()
    shifted = crops(case, (4, 8, 16), 40, changes=[Change(name="intensity_shift")])
    scaled = crops(case, (4, 8, 16), 40, changes=[Change(name="intensity_scale")])
    shifts = np.array([(image - plain)[0, 0, 0] for image, _ in shifted]) / plain.std((0, 1, 2))
    scales = np.array([(image / plain)[1, 1, 1] for image, _ in scaled]) - 1
    for amounts in (shifts, scales):
        np.testing.assert_allclose(np.abs(amounts).max(axis=0), 0.1, atol=0.015)
        assert np.abs(np.corrcoef(amounts.T)[0, 1]) < 0.5


def test_a_tilt_keeps_millimetres_and_a_zoom_scales_them_and_labels_follow():
    labels = (np.indices((40, 40, 40)).sum(axis=0) > 58).astype(np.uint8)
    case, spacing = numbered(labels.shape, labels), np.array([1, 2, 3])
    changes = [Change(name="tilt", range=[20, 30]), Change(name="zoom", range=[2, 2])]
    for image, mask in crops(case, (6, 6, 6), 5, share=1, changes=changes, spacing=spacing):
        if image.min() >= 2 and image.max() <= 39:
            steps = np.array([image[1, 0, 0], image[0, 1, 0], image[0, 0, 1]]) - image[0, 0, 0]
            in_mm = steps * spacing / spacing[:, None] * 2
            np.testing.assert_allclose(in_mm @ in_mm.T, np.eye(3), atol=1e-3)
            assert np.abs(in_mm - np.eye(3)).max() > 0.2
            sources = tuple(np.moveaxis(np.rint(image - 1).astype(int), -1, 0))
            np.testing.assert_array_equal(mask, labels[sources])
            return
    pytest.fail("no crop lay inside the case")

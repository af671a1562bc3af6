"""A mask's measurements, against shapes with known answers."""

from itertools import permutations, product

import nibabel
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from towerwatch_worker.volumes.geometry import Geometry
from towerwatch_worker.volumes.structures import structures_of

NAMES, VALUES = ["background", "box", "absent", "stairs"], [0, 1, 2, 4]
MASK = np.zeros((14, 12, 9), np.uint8)
MASK[2:8, 3:5, 1:4] = 1
MASK[range(9), range(9), 6] = 3


def measured(mask, affine):
    geometry = Geometry(mask.shape, affine)
    return structures_of(geometry.to_canonical(mask), geometry, NAMES, VALUES)


def figures(structure):
    box = structure.section.rectangle
    sizes = [structure.volume_ml, structure.section.area_mm2, box.width, box.height, box.angle]
    return [*sizes, *box.center]


def affine_of(spacing, degrees=(0, 0, 0)):
    turn = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix()
    return nibabel.affines.from_matvec(turn * spacing, [-30, 20, 7])


@pytest.mark.parametrize("degrees", [(0, 0, 0), (20, -10, 25)], ids=["straight", "oblique"])
def test_a_box_is_measured_in_mm_and_its_lowest_section_is_taken(degrees):
    affine = affine_of([0.5, 2, 3], degrees)
    box, absent, _ = measured(MASK, affine)
    center = nibabel.affines.apply_affine(affine, [4.5, 3.5, 1])
    assert figures(box) == pytest.approx([3 * 4 * 9 / 1000, 12, 4, 3, 90, *center])
    assert (box.voxels, box.section.axis, box.section.slice) == (36, 2, 1)
    assert (absent.value, absent.voxels, absent.volume_ml, absent.section) == (2, 0, 0, None)


def test_a_diagonal_gets_a_turned_rectangle_round_its_voxels_corners():
    stairs = measured(MASK, affine_of([3, 4, 1]))[2]
    expected = [0.108, 108, 45, 2 * 3 * 4 / 5, np.degrees(np.arctan2(4, 3)), -18, 36, 13]
    assert figures(stairs) == pytest.approx(expected)


def test_sheared_voxels_keep_their_volume_and_area():
    affine = np.eye(4)
    affine[0, 1], affine[1, 2] = 0.5, 0.25
    assert figures(measured(MASK, affine)[0])[:5] == pytest.approx([0.036, 12, 7, 2, 0])


def test_the_figures_are_the_same_in_all_48_orientations():
    image = nibabel.Nifti1Image(MASK, affine_of([0.5, 2, 3], (20, -10, 25)))
    expected = measured(MASK, image.affine)[::2]
    for axes, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        stored = image.as_reoriented(np.c_[axes, signs])
        mask = np.asarray(stored.dataobj)
        found = measured(mask, stored.affine)[::2]
        for number, one, same in zip((1, 3), found, expected, strict=True):
            assert figures(one) == pytest.approx(figures(same))
            section = mask.take(one.section.slice, one.section.axis) == number
            assert section.sum() == round(one.section.area_mm2)

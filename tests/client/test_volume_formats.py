"""Blocks give back what NumPy's slicing would, and a case survives its record."""

import numpy as np
import pytest

from towerwatch.formats.arrays import reader_of
from towerwatch.formats.blocks import Blocks
from towerwatch.formats.volumes import Case, decode_mask, encode_mask


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "u1"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (32, 32, 1), (33, 5, 70)])
def test_any_box_equals_the_arrays_slice(shape, dtype):
    random = np.random.default_rng(0)
    array = np.asfortranarray(random.uniform(0, 255, shape).astype(dtype))
    blocks = Blocks.of(array)
    assert np.array_equal(blocks.read(), array)
    for _ in range(10):
        box = tuple(slice(*sorted(random.choice(side + 1, 2, replace=False))) for side in shape)
        assert np.array_equal(blocks.read(box), array[box])


@pytest.mark.parametrize("own_shape", [(40, 20, 9), (20, 20, 3)])
def test_a_case_comes_back_from_its_record(own_shape):
    random = np.random.default_rng(1)
    image = random.normal(size=(40, 20, 9, 2)).astype(np.float32)
    labels = random.choice(np.uint8([0, 1, 3]), (40, 20, 9))
    truth = labels if own_shape == labels.shape else random.integers(4, size=own_shape, dtype="u1")
    case = Case.open(
        reader_of(Case.of(np.moveaxis(image, -1, 0), labels, truth, (2, 1, 3)).encode())
    )

    assert np.array_equal(case.image(), image)
    assert np.array_equal(case.labels.read(), labels)
    assert np.array_equal(case.truth.read(), truth)
    assert case.spacing == [2, 1, 3]
    classes, *place = case.centers.T
    assert set(classes) == {1, 3}
    assert np.array_equal(labels[tuple(place)], classes)
    assert np.array_equal(decode_mask(encode_mask(truth)).read(), truth)


def test_a_case_without_structures_has_no_centers():
    empty = np.zeros((3, 3, 3), np.uint8)
    record = Case.of([empty.astype(np.float32)], empty, empty, (1, 1, 1)).encode()
    assert Case.open(reader_of(record)).centers.shape == (0, 4)

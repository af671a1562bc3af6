"""Resampling against SciPy, and normalization against its formulas."""

import numpy as np
import pytest
from scipy import ndimage

from towerwatch.wire.volumes import Modality
from towerwatch_worker.volumes.preparation import prepare
from towerwatch_worker.volumes.resampling import resample, resample_labels, resampled_shape

VALUES = np.random.default_rng(0).normal(50, 20, (7, 11, 5)).astype(np.float32)


def prepared(values, normalization, window=None):
    modality = Modality(name="m", normalization=normalization, window=window)
    return prepare(values, modality, values.shape)


@pytest.mark.parametrize("shape", [(7, 11, 5), (14, 3, 5), (1, 23, 13), (5, 7, 3)])
def test_resampling_equals_scipys_zoom(shape):
    factors, how = np.divide(shape, VALUES.shape), {"mode": "nearest", "grid_mode": True}
    source, labels = VALUES.copy(), (VALUES % 5).astype(np.uint8)
    expected = ndimage.zoom(VALUES, factors, order=1, **how)
    np.testing.assert_allclose(resample(source, shape), expected, atol=1e-4)
    assert np.array_equal(source, VALUES)
    nearest = ndimage.zoom(labels, factors, order=0, **how)
    assert np.array_equal(resample_labels(labels, shape), nearest)


def test_the_shape_keeps_the_extent_and_ignores_an_affines_last_bits():
    assert resampled_shape((512, 10, 1), (1.0001, 2.5, 0.1), (1, 1, 1)) == (512, 25, 1)
    shapes = {resampled_shape([5], [0.5 + error], [1]) for error in (-1e-7, 0, 1e-7)}
    assert len(shapes) == 1


def test_each_normalization_follows_its_formula_and_passes_over_nan():
    values = VALUES.copy()
    values[0], values[1, 0, :2] = 0, (np.nan, np.inf)
    known = np.isfinite(values)
    for name, counted in (("zscore", known), ("nonzero", known & (values != 0))):
        scores = (values - values[counted].mean()) / values[counted].std()
        np.testing.assert_allclose(prepared(values, name), np.where(counted, scores, 0), atol=1e-5)
    windowed = np.where(known, np.interp(values, [30, 60], [-1, 1]), -1)
    np.testing.assert_allclose(prepared(values, "ct", [30, 60]), windowed, atol=1e-6)
    assert np.array_equal(prepared(values, "none"), np.where(known, values, 0))


@pytest.mark.parametrize("normalization", ["zscore", "nonzero"])
@pytest.mark.parametrize("value", [0, 7, np.nan])
def test_a_flat_volume_becomes_zero(normalization, value):
    assert not prepared(np.full((2, 2, 2), value, np.float32), normalization).any()


def test_the_order_in_memory_changes_no_bit():
    assert np.array_equal(prepared(np.asfortranarray(VALUES), "zscore"), prepared(VALUES, "zscore"))

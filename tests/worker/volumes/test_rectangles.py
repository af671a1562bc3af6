"""The least rectangle, against a search over angles and against shapes with known answers."""

import numpy as np
import pytest

from towerwatch_worker.volumes.rectangles import least_rectangle


def turned(points, degrees):
    angle = np.radians(degrees)
    return (np.asarray(points, float) @ [1, 1j]) * np.exp(1j * angle)


def figures(points):
    found = least_rectangle(points)
    return [*found.center, found.width, found.height, found.angle]


def test_it_holds_every_point_and_no_angle_gives_a_smaller_one():
    random = np.random.default_rng(0)
    for trial in range(60):
        points = random.normal(size=(3 + trial, 2)) @ random.normal(size=(2, 2)) * 4 + 1000
        points = points.round() if trial % 2 else points  # A lattice has parallel edges.
        found = least_rectangle(points)
        own = turned(points - found.center, -found.angle)
        extents = [own.real.min(), own.real.max(), own.imag.min(), own.imag.max()]
        halves = np.array([-found.width, found.width, -found.height, found.height]) / 2
        assert extents == pytest.approx(halves, abs=1e-7)

        tried = turned(points, np.arange(0, 90, 0.1)[:, None])
        areas = np.ptp(tried.real, axis=1) * np.ptp(tried.imag, axis=1)
        assert found.width * found.height <= areas.min() * (1 + 1e-6) + 1e-9
        assert found.width >= found.height


@pytest.mark.parametrize("angle", [0, 30, 90, 135, 179.5])
def test_a_turned_rectangle_is_its_own(angle):
    corners = turned([(-3, -1), (3, -1), (3, 1), (-3, 1), (0, 0.5)], angle) + 10 - 20j
    assert figures(np.c_[corners.real, corners.imag]) == pytest.approx([10, -20, 6, 2, angle])


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([(2, 3)], [2, 3, 0, 0, 0]),
        ([(2, 3)] * 4, [2, 3, 0, 0, 0]),
        ([(0, 5), (0, 1)], [0, 3, 4, 0, 90]),
        ([(1, -1), (3, -3), (0, 0), (2, -2)], [1.5, -1.5, 18**0.5, 0, 135]),
        ([(1, 0), (0, 1), (-1, 0), (0, -1)], [0, 0, 2**0.5, 2**0.5, 45]),
        ([(0, 0), (4, 0), (0, 3)], [2, 1.5, 4, 3, 0]),
    ],
    ids=["point", "repeated", "two", "line", "square", "tie"],
)
def test_sets_with_no_area_or_no_single_answer(points, expected):
    assert figures(points) == pytest.approx(expected)


@pytest.mark.parametrize("points", [[], np.zeros((0, 2)), [(0, np.nan)], [(1, 2, 3)]])
def test_what_is_no_set_of_points_is_refused(points):
    with pytest.raises(ValueError, match="finite"):
        least_rectangle(points)

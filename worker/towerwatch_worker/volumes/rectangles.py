"""The rectangle of least area that holds a set of points in a plane."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import ConvexHull, QhullError

_SAME = 1e-6
"""Relative. An affine is stored as float32, and its last bits must not decide a tie."""


@dataclass(frozen=True)
class PlaneRectangle:
    center: tuple[float, float]
    width: float
    """The longer side."""
    height: float
    angle: float
    """Of the longer side, in degrees from the first axis towards the second: 0 to below 180."""


def least_rectangle(points: ArrayLike) -> PlaneRectangle:
    """Of equal areas, that with the least angle. Points in a line give a height of 0."""
    given = np.asarray(points, np.float64)
    if given.shape[1:] != (2,) or not given.size or not np.isfinite(given).all():
        raise ValueError(f"points must be one or more finite (x, y), and have shape {given.shape}")
    hull = _hull(given - given[0])

    # The least rectangle has a side along an edge of the hull.
    edges = np.roll(hull, -1, axis=0) - hull
    headings = np.arctan2(edges[:, 1], edges[:, 0])
    ahead, left, behind, right = (
        _reach(hull, headings, headings + quarter * np.pi / 2) for quarter in range(4)
    )
    along, across = ahead + behind, left + right
    angles = _angles(np.degrees(headings), along, across)
    areas = np.maximum(along * across, 0)
    tied = np.flatnonzero(areas <= areas.min() * (1 + _SAME))
    best = tied[angles[tied].argmin()]

    cos, sin = np.cos(headings[best]), np.sin(headings[best])
    forward, sideways = (ahead - behind)[best] / 2, (left - right)[best] / 2
    x, y = given[0] + (forward * cos - sideways * sin, forward * sin + sideways * cos)
    height, width = sorted((float(along[best]), float(across[best]) if len(hull) > 2 else 0.0))
    return PlaneRectangle((float(x), float(y)), width, height, float(angles[best]))


def _hull(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Anticlockwise."""
    try:
        return np.asarray(points[ConvexHull(points).vertices])
    except QhullError:  # They span no area, so the two ends stand for them.
        places = points[:, np.ptp(points, axis=0).argmax()]
        return np.asarray(points[[places.argmin(), places.argmax()]])


def _reach(
    hull: NDArray[np.float64], headings: NDArray[np.float64], directions: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A caliper: how far the hull goes in each direction.

    The farthest corner is where the edges' heading passes a right angle to that direction.
    """
    order = headings.argsort()
    square = (directions + np.pi / 2 + np.pi) % (2 * np.pi) - np.pi
    corners = hull[order[np.searchsorted(headings[order], square) % len(hull)]]
    return np.asarray(corners[:, 0] * np.cos(directions) + corners[:, 1] * np.sin(directions))


def _angles(
    degrees: NDArray[np.float64], along: NDArray[np.float64], across: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Either side of a square is its longer one. Rounding keeps 0 from becoming 179.999…."""
    period = np.where(np.isclose(along, across, rtol=_SAME, atol=0), 90, 180)
    return np.asarray((degrees + 90 * (across > along)).round(9) % period)

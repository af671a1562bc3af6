"""Measure the structures of a mask, in millimeters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from towerwatch.wire.volumes import AxialSection, Rectangle, Structure
from towerwatch_worker.volumes.geometry import Geometry
from towerwatch_worker.volumes.rectangles import least_rectangle

_MM3_IN_ML = 1000
_DECIMALS = 9
"""Of a length, so that 4 mm is not given as 4.000000000000001."""


def structures_of(
    mask: NDArray[np.uint8], geometry: Geometry, names: Sequence[str], values: Sequence[int]
) -> list[Structure]:
    """`mask` holds class numbers, in canonical orientation. The background is left out."""
    slices = np.moveaxis(mask, 2, 0)
    counts = np.stack([np.bincount(one.ravel(), minlength=len(names)) for one in slices], axis=1)
    voxel_ml = abs(float(np.linalg.det(geometry.canonical_affine[:3, :3]))) / _MM3_IN_ML
    found = []
    for number in range(1, len(names)):
        voxels = int(counts[number].sum())
        # Of equal sections this takes the lowest in the patient, however the file is stored.
        largest = int(counts[number].argmax())
        found.append(
            Structure(
                name=names[number],
                value=values[number],
                voxels=voxels,
                volume_ml=voxels * voxel_ml,
                section=_section(mask, number, largest, geometry) if voxels else None,
            )
        )
    return found


def _section(mask: NDArray[np.uint8], number: int, z: int, geometry: Geometry) -> AxialSection:
    inside, affine = mask[:, :, z] == number, geometry.canonical_affine
    # An oblique slice is measured in its own plane, whose voxels need not even be rectangles.
    axes, steps = np.linalg.qr(affine[:3, :2])
    signs = np.sign(np.diag(steps))
    axes, steps = axes * signs, steps * signs[:, None]

    flat = least_rectangle(_outer_corners(inside) @ steps.T)
    center = affine[:3] @ (0, 0, z, 1) + axes @ flat.center
    axis = geometry.source_axes[2]
    return AxialSection(
        axis=axis,
        slice=mask.shape[2] - 1 - z if geometry.orientation[axis, 1] < 0 else z,
        area_mm2=float(inside.sum() * steps[0, 0] * steps[1, 1]),
        rectangle=Rectangle(
            center=center.round(_DECIMALS).tolist(),
            width=round(flat.width, _DECIMALS),
            height=round(flat.height, _DECIMALS),
            angle=flat.angle,
        ),
    )


def _outer_corners(inside: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Of each row's first and last voxel, since no other can be on the hull."""
    rows = np.flatnonzero(inside.any(axis=1))
    first = inside[rows].argmax(axis=1)
    last = inside.shape[1] - 1 - inside[rows, ::-1].argmax(axis=1)
    ends = (first - 0.5, last + 0.5)
    return np.concatenate([np.stack([rows + x, y], axis=1) for x in (-0.5, 0.5) for y in ends])

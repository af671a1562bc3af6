"""Where a scan's voxels lie in the world, and the way between its file's axes and canonical ones.

Canonical axes run to the patient's right, front and top (RAS+). They are the file's own, swapped
and flipped, so no value is interpolated and an oblique scan stays oblique.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from nibabel import orientations
from numpy.typing import NDArray

_SLACK = 0.1
"""Of a voxel. Tools round an affine, and a qform holds a rotation less exactly than an sform."""

UNORIENTED = (
    "Its header has neither an sform nor a qform, so its first axis is taken to run to the left. "
    "If it does not, the scan is read mirrored: save it with its affine."
)


@dataclass(frozen=True, eq=False)
class Geometry:
    shape: tuple[int, ...]
    """Of the file's three axes in space."""
    affine: NDArray[np.float64]
    """From the file's indices to the world, in mm."""
    header: Any = None
    """nibabel's, if the file is a NIfTI."""

    @property
    def is_unoriented(self) -> bool:
        header = self.header
        return header is not None and not (header["sform_code"] or header["qform_code"])

    @property
    def orientation(self) -> NDArray[np.intp]:
        """For each of the file's axes: the canonical axis, and -1 if it runs against it, or 1."""
        return np.asarray(orientations.io_orientation(self.affine), np.intp)

    @property
    def source_axes(self) -> tuple[int, ...]:
        """The file's axis for each of x, y and z."""
        return tuple(np.argsort(self.orientation[:, 0]).tolist())

    @property
    def canonical_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in self.source_axes)

    @property
    def canonical_affine(self) -> NDArray[np.float64]:
        return np.asarray(self.affine @ orientations.inv_ornt_aff(self.orientation, self.shape))

    @property
    def spacing(self) -> tuple[float, ...]:
        """Along x, y and z, in mm."""
        sizes = np.linalg.norm(self.affine[:3, :3], axis=0)
        return tuple(float(sizes[axis]) for axis in self.source_axes)

    def to_canonical(self, values: NDArray[Any]) -> NDArray[Any]:
        """A view."""
        return np.flip(values, self._flipped).transpose(self.source_axes)

    def to_source(self, values: NDArray[Any]) -> NDArray[Any]:
        """A view."""
        return np.flip(values.transpose(self.orientation[:, 0]), self._flipped)

    @property
    def _flipped(self) -> tuple[int, ...]:
        return tuple(np.flatnonzero(self.orientation[:, 1] < 0).tolist())


def grid_difference(one: Geometry, other: Geometry) -> str | None:
    """None if their voxels lie at the same places in the world, in whatever order."""
    if one.canonical_shape != other.canonical_shape:
        return f"{_by(one.canonical_shape)} voxels against {_by(other.canonical_shape)}"
    corners = np.array(list(product(*((0, side - 1) for side in one.canonical_shape), [1])))
    apart = np.linalg.norm(corners @ (one.canonical_affine - other.canonical_affine).T, axis=1)
    if apart.max() <= _SLACK * min(one.spacing):
        return None
    if not np.allclose(one.spacing, other.spacing, rtol=1e-3, atol=0):
        return f"voxels of {_by(one.spacing)} mm against {_by(other.spacing)}"
    return f"their affines put the same voxel up to {apart.max():.3g} mm apart"


def _by(sides: tuple[float, ...]) -> str:
    return "x".join(f"{side:.5g}" for side in sides)

"""Read a NIfTI file, judged by its content, and write a mask that lies on its grid."""

import gzip
import io
import logging
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from nibabel import Nifti1Header, Nifti2Header
from nibabel.spatialimages import HeaderDataError
from numpy.typing import NDArray

from towerwatch_worker.limits import in_force
from towerwatch_worker.volumes.geometry import Geometry
from towerwatch_worker.volumes.signatures import GZIP, nifti_version, why_not_nifti

_MM_PER_UNIT = {1: 1000.0, 3: 0.001}
"""Metres and microns. A file that names no unit means mm."""
_PLACEMENT = (
    *("pixdim", "xyzt_units", "dim_info", "qform_code", "sform_code", "srow_x", "srow_y", "srow_z"),
    *("quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
)
_CHUNK = 1 << 20
_UNHEARD = logging.Logger("nibabel's remarks on the headers that it mends", logging.CRITICAL + 1)


class ScanError(Exception):
    """Why a file or a case cannot be used, in sentences that follow its name."""

    def __init__(self, message: str, kind: str = "unreadable", file: str | None = None) -> None:
        super().__init__(message)
        self.kind, self.file = kind, file


@dataclass(frozen=True, eq=False)
class Scan:
    geometry: Geometry
    channels: list[NDArray[np.float32]]
    """In canonical orientation, as views, with the file's scaling applied."""


def read_nifti(data: bytes) -> Scan:
    with _opened(data) as stream:
        geometry, count = _described(stream, data)
        stream.seek(geometry.header.get_data_offset())
        channels = [geometry.to_canonical(_channel(stream, geometry)) for _ in range(count)]
        stream.read(_CHUNK)  # gzip's checksum is at the end.
    return Scan(geometry, channels)


def read_header(data: bytes) -> tuple[Geometry, int]:
    """The geometry and the number of channels, without unpacking the voxels."""
    with _opened(data) as stream:
        return _described(stream, data)


def mask_file(mask: NDArray[np.uint8], geometry: Geometry, values: Sequence[int]) -> bytes:
    """A .nii.gz for canonical class numbers, in which class c is written as `values[c]`."""
    fitting = (t for t in (np.uint8, np.int16) if _fits(values, np.iinfo(t)))
    table: NDArray[Any] = np.array(values, next(fitting, np.int32))
    header = type(geometry.header)()
    header.set_data_shape(geometry.shape)
    header.set_data_dtype(table.dtype)
    header.set_data_offset(header.single_vox_offset)
    for field in _PLACEMENT:
        header[field] = geometry.header[field]
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as file:
        file.write(header.binaryblock.ljust(header.single_vox_offset, b"\0"))
        file.write(table[geometry.to_source(mask)].tobytes(order="F"))
    return packed.getvalue()


def _fits(values: Sequence[int], limits: np.iinfo[Any]) -> bool:
    return limits.min <= min(values) and max(values) <= limits.max


@contextmanager
def _opened(data: bytes) -> Iterator[io.BufferedIOBase]:
    plain = io.BytesIO(data)
    try:
        yield gzip.GzipFile(fileobj=plain) if data.startswith(GZIP) else plain
    except EOFError as error:
        raise ScanError("It is cut short. Copy or download it again.") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise ScanError(f"It is damaged ({error}). Copy or download it again.") from error
    except (HeaderDataError, ValueError, OverflowError) as error:
        raise ScanError(f"Its header is invalid ({error}). Convert the scan again.") from error


def _described(stream: io.BufferedIOBase, data: bytes) -> tuple[Geometry, int]:
    head = stream.read(Nifti2Header.sizeof_hdr)
    if (version := nifti_version(head)) is None:
        raise ScanError(why_not_nifti(data), "not_a_volume")
    form = Nifti1Header if version == 1 else Nifti2Header
    if len(head) < form.sizeof_hdr:
        raise EOFError
    header = form(head[: form.sizeof_hdr], check=False)
    if header.get_data_offset() == 0:  # Some writers mean the end of the header by it.
        header.set_data_offset(header.single_vox_offset)
    header.check_fix(logger=_UNHEARD)
    if header.get_data_dtype().kind not in "iuf":
        kind = header.get_value_label("datatype")
        raise ScanError(f"Its voxels are {kind}. Save them as real numbers.", "unsupported")
    shape = tuple(map(int, header.get_data_shape()))
    size = "x".join(map(str, shape))
    if len(shape) < 3 or min(shape) < 1 or sum(side > 1 for side in shape[3:]) > 1:
        message = f"Its shape is {size}. A scan has 3 axes, and may have a last one of modalities."
        raise ScanError(message, "unsupported")
    if math.prod(shape) > in_force().voxels:
        message = f"It declares {size} voxels. Crop it. {in_force().stated('voxels')}"
        raise ScanError(message, "too_large")
    return Geometry(shape[:3], _affine(header), header), math.prod(shape[3:])


def _affine(header: Any) -> NDArray[np.float64]:
    with np.errstate(all="ignore"):
        affine = np.array(header.get_best_affine(), np.float64)
        affine[:3] *= _MM_PER_UNIT.get(int(header["xyzt_units"]) & 7, 1.0)
        directions = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
        if np.isfinite(affine).all() and abs(np.linalg.det(directions)) > 1e-3:
            return affine
    raise ScanError(
        "Its affine is singular or not finite, so its voxels have no place in the world. "
        "Mend its sform or qform.",
        "bad_geometry",
    )


def _channel(stream: io.BufferedIOBase, geometry: Geometry) -> NDArray[np.float32]:
    """In pieces, so that neither the stored type nor float64 is ever held in full."""
    dtype = geometry.header.get_data_dtype()
    slope, intercept = geometry.header.get_slope_inter()
    values = np.empty(math.prod(geometry.shape), np.float32)
    for start in range(0, len(values), _CHUNK):
        piece = values[start : start + _CHUNK]
        if len(raw := stream.read(len(piece) * dtype.itemsize)) < len(piece) * dtype.itemsize:
            raise EOFError
        stored = np.frombuffer(raw, dtype)
        with np.errstate(over="ignore", invalid="ignore"):
            unscaled = (slope, intercept) in ((None, None), (1, 0))
            piece[:] = stored if unscaled else stored.astype(np.float64) * slope + intercept
    return values.reshape(geometry.shape, order="F")

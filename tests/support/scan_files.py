"""NIfTI files and archives of them, written and read by nibabel alone."""

import gzip
import io
import tarfile

import nibabel
import numpy as np

AS_IS = [[0, 1], [1, 1], [2, 1]]
SHUFFLED = [[2, -1], [0, 1], [1, -1]]


def nifti(values, spacing=(1, 1, 1), orientation=AS_IS, stored_as=None):
    """`values` are in canonical orientation, and the file has them in `orientation`."""
    affine = nibabel.affines.from_matvec(np.diag(np.float64(spacing)), [-8, 3, 40])
    image = nibabel.Nifti1Image(values, affine).as_reoriented(np.array(orientation))
    image.set_data_dtype(stored_as or values.dtype)
    return gzip.compress(image.to_bytes(), compresslevel=1)


def opened(data):
    return nibabel.Nifti1Image.from_bytes(gzip.decompress(data))


def in_world(data):
    """A file's values in canonical orientation."""
    return np.asarray(nibabel.as_closest_canonical(opened(data)).dataobj)


def tarred(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, data in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            tar.addfile(header, io.BytesIO(data))
    return archive.getvalue()

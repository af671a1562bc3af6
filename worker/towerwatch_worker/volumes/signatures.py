"""Tell a NIfTI file, and the other formats of scans, by their first bytes."""

import zlib

GZIP = b"\x1f\x8b"

_HEAD = 540
_OTHERS = (
    (128, b"DICM", "DICOM", "dcm2niix"),
    (0, b"NRRD000", "NRRD", "SimpleITK or 3D Slicer"),
    (0, b"ObjectType", "MetaImage (MHA or MHD)", "SimpleITK or 3D Slicer"),
    (344, b"ni1\0", "the header of a .hdr and .img pair", "nibabel's nib-convert"),
    (4, b"ni2\0", "the header of a .hdr and .img pair", "nibabel's nib-convert"),
)


def nifti_version(head: bytes) -> int | None:
    """From the first bytes of a file that is not compressed."""
    for version, size, place in ((1, 348, 344), (2, 540, 4)):
        sizes = (size.to_bytes(4, "little"), size.to_bytes(4, "big"))
        if head.startswith(sizes) and head.startswith(b"n+%d\0" % version, place):
            return version
    return None


def is_nifti(data: bytes) -> bool:
    """Plain or gzip."""
    return nifti_version(_plain_head(data)) is not None


def other_format(data: bytes) -> str | None:
    """What to say of a scan in a format that is not read."""
    head = _plain_head(data)
    for place, magic, name, tool in _OTHERS:
        if head.startswith(magic, place):
            return f"It is {name}, which is not read. Convert it to .nii.gz, as {tool} does."
    return None


def why_not_nifti(data: bytes) -> str:
    if not data:
        return "It is empty."
    return other_format(data) or (
        f"It is not a NIfTI file (.nii or .nii.gz): it starts with {_plain_head(data)[:16]!r}."
    )


def _plain_head(data: bytes) -> bytes:
    if not data.startswith(GZIP):
        return data[:_HEAD]
    try:
        return zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(data[: 1 << 16], _HEAD)
    except zlib.error:
        return data[:_HEAD]

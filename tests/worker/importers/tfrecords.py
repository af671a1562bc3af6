"""Write TFRecords without TensorFlow. One test holds this writer to TensorFlow's own."""

import struct

import google_crc32c

from tests.worker.importers.uploads import encoded, noise


def _varint(number):
    number &= 2**64 - 1
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([*(group | 0x80 for group in groups[:-1]), groups[-1]])


def _field(number, data):
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _feature(value):
    if isinstance(value, list):
        return _field(2, _field(1, struct.pack(f"<{len(value)}f", *value)))
    if isinstance(value, int):
        return _field(3, _field(1, _varint(value)))
    return _field(1, _field(1, value.encode() if isinstance(value, str) else value))


def _checked(data):
    crc = google_crc32c.value(data)
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def framed(data):
    return _checked(struct.pack("<Q", len(data))) + _checked(data)


def record(features):
    pairs = (
        _field(1, key.encode()) + _field(2, _feature(v)) for key, v in sorted(features.items())
    )
    return framed(_field(1, b"".join(_field(1, pair) for pair in pairs)))


def examples(seed, labels, **texts):
    """Records of different pictures. Each of `texts` is a feature, with a value for each."""
    return b"".join(
        record(
            {"image": encoded(noise(f"{seed}{n}")), "label": label}
            | {key: values[n] for key, values in texts.items()}
        )
        for n, label in enumerate(labels)
    )
